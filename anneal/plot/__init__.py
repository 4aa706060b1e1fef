"""Pictures of a solve (`run`), samples (`chains`), ln g (`density`) and a `comparison`.

`figures` has what all of them, and the pictures of problems, share.
"""
