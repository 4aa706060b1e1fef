"""Pictures of a solve (`run`), samples (`chains`), ln g (`density`) and a `tuning`.

A `comparison` is drawn problem by problem, and as a whole in its `overview`.
`figures` has what all of them, and the pictures of problems, share.
"""
