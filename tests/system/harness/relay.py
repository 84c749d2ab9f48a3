"""A TCP relay between two loopback ports, which a test can cut or hold up."""
import contextlib
import socket
import threading


class Relay:
    """A context manager. It listens on `port` and passes connections on to `target_port`."""

    def __init__(self, port, target_port):
        self.endpoint = f"tcp://127.0.0.1:{port}"
        self._target = ("127.0.0.1", target_port)
        self._listener = socket.create_server(("127.0.0.1", port))
        self._lock = threading.Lock()
        self._sockets = []
        self._is_cut = False
        self._replies_flow = threading.Event()
        self._replies_flow.set()
        self._threads = [threading.Thread(target=self._accept)]

    def __enter__(self):
        self._threads[0].start()
        return self

    def __exit__(self, *_):
        with self.cut():
            self._listener.shutdown(socket.SHUT_RDWR)
            for thread in self._threads:
                thread.join()
        for each in [self._listener, *self._sockets]:
            each.close()

    @contextlib.contextmanager
    def cut(self):
        """Ends every connection, and new ones as they come."""
        with self._lock:
            self._is_cut = True
            self._hang_up(*self._sockets)
        try:
            yield
        finally:
            self._is_cut = False

    @contextlib.contextmanager
    def holding_replies(self):
        """Requests get through. What the target sends waits until the block ends."""
        self._replies_flow.clear()
        try:
            yield
        finally:
            self._replies_flow.set()

    @staticmethod
    def _hang_up(*sockets):
        for each in sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        while True:
            try:
                near, _ = self._listener.accept()
            except OSError:
                return
            with self._lock:
                self._connect(near)

    def _connect(self, near):
        far = socket.socket()
        if self._is_cut or far.connect_ex(self._target):
            near.close()
            far.close()
            return
        self._sockets += [near, far]
        for source, sink, gate in [(near, far, None), (far, near, self._replies_flow)]:
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._threads.append(threading.Thread(target=self._pump, args=(source, sink, gate)))
            self._threads[-1].start()

    def _pump(self, source, sink, gate):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if gate:
                    gate.wait()
                sink.sendall(data)
        self._hang_up(source, sink)
