"""One process's hold on a run: its lock, status, log, and the ways to stop it."""

import _thread
import logging
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psutil
from filelock import FileLock, Timeout
from tqdm import tqdm

from ripeness.errors import InputError
from ripeness.training import failures
from ripeness.training.run import Run, Status

WATCH_SECONDS = 0.25
Listener = Callable[[Status], None]


class Session:
    """A process's hold on a run. Only the main process writes; the others just listen for signals."""

    def __init__(self, run: Run, main: bool, listener: Listener | None = None, saves: bool = True) -> None:
        """A session that `saves` ends its step before it stops. `listener` is told each new status."""
        self.run, self.main, self.listener, self.saves = run, main, listener, saves
        self.status = run.status
        self.stopping = False
        self._writing = threading.RLock()
        self._reserve = run.folder / ".reserve"

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Own the run, and leave in its status how the work inside ended."""
        with ExitStack() as stack:
            if self.main:
                try:
                    stack.enter_context(FileLock(self.run.lock_file, timeout=1))
                except Timeout:
                    raise InputError(f"{self.run.name} is already running.") from None
                self.run.stop_file.unlink(missing_ok=True)
            try:
                with self._listening(), self._logging():
                    self.report(state="queued", message="", seconds_left=None)
                    if self.main:
                        self._reserve.write_bytes(bytes(64_000))  # room to say that the disk is full
                    yield
            except KeyboardInterrupt:
                self._end("stopped", "")
                raise failures.Stopped from None
            except Exception as error:
                self._fail(error)
                raise
            self._end("finished", "")

    def report(self, **changes: Any) -> None:
        with self._writing:
            memory = psutil.virtual_memory()
            self.status = self.status.model_copy(update=changes)
            self.status.memory_mb = psutil.Process().memory_info().rss >> 20
            self.status.memory_free = round(memory.available / memory.total, 3)
            if self.main:
                with suppress(PermissionError):  # Windows refuses while the page is reading the file
                    self.run.write_status(self.status)
            if self.listener:
                self.listener(self.status)

    def say(self, line: str, echo: bool = True) -> None:
        """Add a line to the log, and show it too unless the log is where standard error goes."""
        if not self.main:
            return
        with self.run.log_file.open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"{time.strftime('%H:%M:%S')} {line}\n")
            with suppress(OSError, ValueError):  # standard error need not be a file
                echo = echo and not os.path.sameopenfile(log.fileno(), sys.stderr.fileno())
        if echo:
            tqdm.write(line, sys.stderr)

    def _fail(self, error: Exception) -> None:
        cause = failures.known_cause(error)
        self._end("failed", cause or f"Unexpected error: {error!r:.300}. The log has the details.")
        with suppress(OSError):
            self.say(cause or traceback.format_exc(), echo=False)
            if isinstance(error, failures.Diverged) and self.main:
                spec = self.run.spec
                spec.divergences += 1
                self.run.write_spec(spec)
        if cause and not isinstance(error, InputError):
            raise failures.TrainingError(cause) from error

    def _end(self, state: str, message: str) -> None:
        if self.main:
            self._reserve.unlink(missing_ok=True)
            self.run.stop_file.unlink(missing_ok=True)
        with suppress(OSError):
            self.report(state=state, message=message)
            self.say(f"{state.capitalize()} at step {self.status.step}.", echo=False)

    @contextmanager
    def _logging(self) -> Iterator[None]:
        """Put in the run's log what other modules log, such as the photos that they left out."""
        logger, handler = logging.getLogger("ripeness"), logging.Handler()
        handler.emit = lambda record: self.say(record.getMessage())  # type: ignore[method-assign]
        level = logger.level
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)
            logger.setLevel(level)

    @contextmanager
    def _listening(self) -> Iterator[None]:
        """Make Ctrl-C, SIGTERM and the stop file all mean: save, then stop."""
        # Only the main thread may handle signals. Elsewhere, a stop waits for the first step.
        signals = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if signals else ()
        handlers = {number: signal.signal(number, self._on_signal) for number in numbers}
        done = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(done, signals), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _on_signal(self, *_: object) -> None:
        self.stopping = True
        if self.status.state != "training" or not self.saves:
            raise KeyboardInterrupt

    def _watch(self, done: threading.Event, signals: bool) -> None:
        reported = time.monotonic()
        while not done.wait(WATCH_SECONDS):
            if self.main and not self.stopping and self.run.stop_file.exists():
                self.stopping = True
                if signals:
                    _thread.interrupt_main()
            if self.status.state == "preparing" and time.monotonic() - reported > 2:
                reported = time.monotonic()
                with suppress(OSError):
                    self.report()  # memory, while the task has the main thread
