"""Copy-on-write without mounts: a private directory whose entries are links to those of a real one."""

import os
lazy import shutil


def link_entries(real_directory: bytes, private_directory: bytes) -> None:
    """Create `private_directory` with a link to each entry of `real_directory`."""
    os.mkdir(private_directory)
    try:
        entries = list(os.scandir(real_directory))
    except OSError:
        return
    for entry in entries:
        target = entry.path
        # A link to a sibling, such as `lib64 -> lib`, must lead to the private sibling.
        if entry.is_symlink() and not (text := os.readlink(entry.path)).startswith((b"/", b"..")):
            target = text
        os.symlink(target, private_directory + b"/" + entry.name)


def copy_up(link: bytes, real_path: bytes) -> bool:
    """Replace `link` by a private file or directory if it leads to `real_path`. Return whether it did."""
    if os.readlink(link) != real_path:
        return False
    # The replacement is built under another name, as other processes may be using the link.
    draft = link + b".gatebench-tmp"
    if os.path.isdir(real_path):
        link_entries(real_path, draft)
        os.unlink(link)
    elif os.path.isfile(real_path):
        shutil.copy2(real_path, draft)
    else:
        return False
    os.rename(draft, link)
    return True
