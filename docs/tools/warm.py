"""Runs `ticketseg` and Python examples in forks of a process that has done their imports.

Importing torch takes seconds, and the manual and the tests have hundreds of commands. Each still gets a process of
its own, with the folder, variables and standard streams of its caller.

    warm.py SOCKET                       waits for calls, until its standard input is closed
    warm.py SOCKET ticketseg ARGUMENTS
    warm.py SOCKET python FILE
"""

import json
import os
import select
import signal
import socket
import sys


def call(address: str, arguments: list[str]) -> int:
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], [0, 1, 2])
        server.sendall(json.dumps([arguments, os.getcwd(), dict(os.environ)]).encode() + b"\n")  # noqa: PTH109
        answers = server.makefile()
        process = int(answers.readline())
        signal.signal(signal.SIGTERM, lambda *_: os.kill(process, signal.SIGTERM))
        return int(answers.readline() or 1)


def serve(address: str) -> None:
    import gc
    import pkgutil
    import weakref
    from importlib import import_module

    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        for package in map(import_module, ("ticketseg.console", "ticketseg.services")):
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                import_module(module.name)
        import_module("alembic.command")
        _compile_kernels()
        import_module("ticketseg.services.settings").Settings.model_rebuild()  # it is deferred until its first use
        # torch takes a tenth of a second to unregister its operators at the exit. A fork's own finalizers still run.
        for finalizer in list(weakref.finalize._registry):  # pyright: ignore[reportAttributeAccessIssue]
            finalizer.atexit = False
        gc.freeze()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        print("ready", flush=True)
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as caller:
                if os.fork() == 0:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    caller.sendall(b"%d\n" % os.getpid())
                    caller.sendall(b"%d\n" % _run(caller))
                    os._exit(0)


def _compile_kernels() -> None:
    """Loading the default model compiles its kernels, which a process keeps. That is most of a second for each fork."""
    import torch

    from ticketseg.model import Segmenter

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # a fork would wait for ever for threads that were started here
    Segmenter.load(device="cpu")
    torch.set_num_threads(threads)


def _run(caller: socket.socket) -> int:
    import atexit
    import runpy
    import traceback

    from ticketseg.console.cli.main import main

    for number, stream in enumerate(socket.recv_fds(caller, 1, 3)[1]):
        os.dup2(stream, number)
    (program, *arguments), folder, variables = json.loads(caller.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv = [program, *arguments]
    try:
        main() if program == "ticketseg" else runpy.run_path(arguments[0], run_name="__main__")
    except SystemExit as ending:
        return int(ending.code or 0)
    except Exception:  # noqa: BLE001 - as the interpreter would report it
        traceback.print_exc()
        return 1
    finally:
        atexit._run_exitfuncs()  # pyright: ignore[reportPrivateUsage]
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


if __name__ == "__main__":
    _, address, *arguments = sys.argv
    sys.exit(call(address, arguments) if arguments else serve(address))
