"""Notes which files a Python gate reads, through an audit hook, and writes them down as it exits.

The report is a row of NUL-ended records. Each starts with a letter: R a file read, M a module
imported, U why the reads cannot be known, X the uncaught error, and E for the end.
"""

import atexit
import os
import sys

STDLIB = os.path.dirname(os.__file__) + "/"
STARTS_PROGRAMS = "it starts other programs"
# After any of these audit events, imports or names, the hook cannot have seen every read.
UNSEEN_EVENTS = {
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"), STARTS_PROGRAMS),
    **dict.fromkeys(("os.spawn", "os.fork", "os.forkpty", "pty.spawn"), STARTS_PROGRAMS),
    # It could read a file under another name, and remove that name before it exits.
    **dict.fromkeys(("os.link", "os.symlink"), "it makes links"),
    "ctypes.dlopen": "it loads native code",
    "socket.connect": "it uses the network",
}
UNSEEN_MODULES = {
    "multiprocessing.popen_spawn_posix": STARTS_PROGRAMS,
    "multiprocessing.popen_forkserver": STARTS_PROGRAMS,
    "_sqlite3": "it uses SQLite",
    **dict.fromkeys(("_dbm", "_gdbm"), "it uses a native database"),
}
# No audit event tells of these calls, so look for their names in the code that runs.
METADATA = "it uses file sizes, times or link targets"
UNSEEN_NAMES = {
    **dict.fromkeys(("st_size", "st_blocks", "ST_SIZE", "getsize", "readlink", "filecmp"), METADATA),
    **dict.fromkeys(("st_mtime", "st_ctime", "st_atime", "st_birthtime", "ST_MTIME"), METADATA),
    **dict.fromkeys(("st_mtime_ns", "st_ctime_ns", "getmtime", "getctime", "getatime"), METADATA),
    **dict.fromkeys(("load_verify_locations", "load_cert_chain", "cafile"), "it reads certificates"),
}


def is_installed(path: str) -> bool:
    """Whether the file belongs to an installed package."""
    return "/site-packages/" in path or "/dist-packages/" in path


def is_standard(path: str) -> bool:
    """Whether the file belongs to the standard library."""
    return path.startswith((STDLIB, "<frozen")) and not is_installed(path)


def why_unknowable(code: object, is_own: bool) -> str:
    """Why this code may depend on a file without opening it, or ""."""
    names = set(getattr(code, "co_names", ()))
    for name in names & UNSEEN_NAMES.keys():
        return UNSEEN_NAMES[name]
    # In the gate's own code, a `stat` that is not for the mode is taken to be for a size or a time.
    if is_own and names & {"stat", "lstat", "fstat"} and "st_mode" not in names:
        return METADATA
    for constant in getattr(code, "co_consts", ()):
        if type(constant) is type(code):  # a function or class inside it
            why = why_unknowable(constant, is_own)
            if why:
                return why
        elif type(constant) is tuple and "cafile" in [item for item in constant if type(item) is str]:
            return UNSEEN_NAMES["cafile"]  # a keyword argument's name
    return ""


class ReadRecorder:
    """The audit hook. Nothing in it may raise or print, as it runs inside the gate."""

    def __init__(self, report: str, root: str, is_traced: bool) -> None:
        # A tracer would take it for the gate's doing if the hook looked at each file to follow its links.
        self.is_traced = is_traced
        self.report, self.root = report, root.rstrip("/") + "/"
        self.pid = os.getpid()
        self.opened: "set[str]" = set()  # noqa: UP037
        self.imported: "set[str]" = set()  # noqa: UP037
        self.unknowable = self.uncaught = ""
        self.handlers = {"open": self.on_open, "exec": self.on_exec, "sys.excepthook": self.on_uncaught}

    def on_event(self, event: str, arguments: "tuple[object, ...]") -> None:
        if event in UNSEEN_EVENTS:
            self.unknowable = UNSEEN_EVENTS[event]
        elif event in self.handlers:
            try:
                self.handlers[event](arguments)
            except Exception:  # raised from here, it would fail the gate's own call
                self.unknowable = "one of its reads could not be followed"

    def on_open(self, arguments: "tuple[object, ...]") -> None:
        path, mode, flags = arguments
        if not isinstance(path, (str, bytes, os.PathLike)) or not isinstance(flags, int):
            return
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            return
        name = os.fsdecode(path)
        if not name.startswith("/"):
            # The event of os.open, which has no mode, hides the folder that the name may be relative to.
            if mode is None and sys._getframe(2).f_globals.get("__name__") not in ("shutil", "pathlib"):
                self.unknowable = "it opens files through os.open"
            name = os.getcwd() + "/" + name
        self.opened.add(name)

    def on_exec(self, arguments: "tuple[object, ...]") -> None:
        """Note code that is about to run: a module's, or a string's."""
        path = getattr(arguments[0], "co_filename", "")
        if is_standard(path):
            return
        is_own = not is_installed(path)
        if is_own and not path.startswith("<"):
            self.imported.add(os.path.abspath(path))
        self.unknowable = self.unknowable or why_unknowable(arguments[0], is_own)

    def on_uncaught(self, arguments: "tuple[object, ...]") -> None:
        error = arguments[2]
        if not isinstance(error, AssertionError):  # a failed assertion is a finding, not a crash
            self.uncaught = type(error).__name__

    def below_root(self, paths: "set[str]") -> "set[str]":
        """Those of the paths that are below the root, both as written and with links resolved.

        Python's own files and its installed packages are left out: the lock files stand for them.
        """
        found: "set[str]" = set()  # noqa: UP037
        real_folders: "dict[str, str]" = {}  # noqa: UP037
        for path in paths:
            if path.startswith(STDLIB) or (path.startswith(sys.prefix + "/lib") and is_installed(path)):
                continue
            folder, name = os.path.split(path)
            if folder.endswith("/__pycache__"):  # bytecode stands for its source
                folder, name = os.path.dirname(folder), name.partition(".")[0] + ".py"
            found.add(os.path.normpath(folder + "/" + name))
            if self.is_traced and name.rpartition(".")[2] != "py":
                continue
            if folder not in real_folders:
                real_folders[folder] = os.path.realpath(folder)
            real = os.path.join(real_folders[folder], name)
            found.add(os.path.normpath(real))
            if os.path.islink(real):
                found.add(os.path.realpath(real))
        if any("/.git/" in path for path in found):
            self.unknowable = "it reads git's own data"
        return {path[len(self.root) :] for path in found if path.startswith(self.root)}

    def note_modules(self) -> None:
        """Note the file of each loaded module, and any module whose reads cannot be seen."""
        for name, module in list(sys.modules.items()):
            if name in UNSEEN_MODULES:
                self.unknowable = UNSEEN_MODULES[name]
            if not issubclass(type(module), type(os)):
                continue
            file = object.__getattribute__(module, "__dict__").get("__file__")  # getattr wakes a lazy module
            if isinstance(file, str) and not is_standard(file):
                self.imported.add(os.path.abspath(file))
                if file.endswith((".so", ".dylib")) and "/lib-dynload/" not in file:
                    self.unknowable = "it loads native code (" + name.partition(".")[0] + ")"

    def write(self) -> None:
        """Write the report, as the gate exits."""
        self.handlers = {}  # so that what is opened here is not noted
        try:
            if os.getpid() != self.pid:  # a forked child
                return
            self.note_modules()
            records = ["R" + path for path in self.below_root(self.opened)]
            records += ["M" + path for path in self.below_root(self.imported)]
            records += ["U" + self.unknowable, "X" + self.uncaught, "E"]
            # Appended, so that a second Python under the same command shows as one.
            with open(os.open(self.report, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as stream:
                stream.write(os.fsencode("\0".join(records) + "\0"))
        except Exception:  # no report means that nothing is known, and the gate's output stays its own
            return


def install(report: str, traced: str, root: str) -> None:
    recorder = ReadRecorder(report, root, bool(traced))
    atexit.register(recorder.write)
    sys.addaudithook(recorder.on_event)
