"""What changed, and which gates that affects.

`watcher` hears file events, and has `tree` and `link_follower` turn them into `Change`s. `since` gets its
changes from git instead. Either way, `affected` says which gates they concern.
"""
