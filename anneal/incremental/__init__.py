"""Moves for spaces, and the pricing of only those parts of a state that a move has touched.

A move edits the state in place, through a `Trail` that can take the edits back. Trackers note which
parts the edits touch, and the `Ledger` asks the rules about those. All of it is made of
`NativeObject`s, so one text runs in the interpreter and as machine code.
"""
