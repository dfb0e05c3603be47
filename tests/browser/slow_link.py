"""Slow Wi-Fi: a proxy on loopback that delays everything to and from the table."""

import asyncio
import contextlib
import threading

ROUND_TRIP_S = 0.3


class SlowLink:
    def __init__(self, table_port):
        self._table_port = table_port
        self._loop = asyncio.new_event_loop()
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        self._server = self._run(asyncio.start_server(self._connect, "127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/"

    @contextlib.contextmanager
    def answers_held(self):
        """Nothing reaches a phone during the block, however long a busy machine takes over it."""
        self._loop.call_soon_threadsafe(self._flowing.clear)
        try:
            yield
        finally:
            self._loop.call_soon_threadsafe(self._flowing.set)

    def close(self):
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _stop(self):
        self._server.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _connect(self, from_phone, to_phone):
        with contextlib.closing(to_phone), contextlib.suppress(OSError, asyncio.CancelledError):
            from_table, to_table = await asyncio.open_connection("127.0.0.1", self._table_port)
            with contextlib.closing(to_table):
                await asyncio.gather(
                    self._carry(from_phone, to_table, None),
                    self._carry(from_table, to_phone, self._flowing),
                )

    async def _carry(self, reader, writer, gate):
        on_the_way = asyncio.Queue()

        async def take():
            data = True
            while data:
                try:
                    data = await reader.read(65536)
                except OSError:
                    data = b""
                on_the_way.put_nowait((self._loop.time() + ROUND_TRIP_S / 2, data))

        async def deliver():
            while True:
                due, data = await on_the_way.get()
                await asyncio.sleep(due - self._loop.time())
                if gate:
                    await gate.wait()
                if not data or writer.is_closing():
                    return writer.close()
                writer.write(data)

        await asyncio.gather(take(), deliver())
