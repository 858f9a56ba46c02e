import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack

from fleet.core.uploads import AT_ONCE, SMALL_BYTES, Uploads
from tests.support.common import awaited, document, event, flat


def test_more_large_sessions_than_fit_at_once_all_get_in(sqlite_tenant):
    large = event("e", text="x" * SMALL_BYTES)
    sessions = [document(f"s{number}", large) for number in range(2 * AT_ONCE)]
    with ThreadPoolExecutor(len(sessions)) as threads:
        receipts = list(threads.map(sqlite_tenant.client.submit, sessions))
    assert len({receipt.evaluation_id for receipt in receipts}) == len(sessions)


def half_sent(stack, tenant, announced, sent):
    address = tenant.http.base_url
    head = f"POST /events HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {tenant.key}\r\n"
    connection = stack.enter_context(socket.create_connection((address.host, address.port)))
    connection.sendall(
        f"{head}Expect: 100-continue\r\nContent-Length: {announced}\r\n\r\n".encode()
    )
    assert connection.recv(100).startswith(b"HTTP/1.1 100")
    connection.sendall(b" " * sent)


def test_small_requests_that_stall_hold_nobody_up(sqlite_tenant):
    with ExitStack() as stalled:
        for _ in range(2 * AT_ONCE):
            half_sent(stalled, sqlite_tenant, 300, 150)
        assert sqlite_tenant.http.post("/events", json=flat("a")).json()["accepted"] == 1
        assert not sqlite_tenant.client.submit(document("whole")).duplicate


def test_past_a_few_large_messages_the_rest_wait_unread():
    uploads, read = Uploads(), []

    async def chunks(name):
        for number in range(3):
            read.append((name, number))
            yield b" " * SMALL_BYTES

    async def whole():
        read.append(("whole", 0))
        return b" "

    async def main():
        async with AsyncExitStack() as waiting:
            async with AsyncExitStack() as held:
                for _ in range(AT_ONCE):
                    await held.enter_async_context(uploads.in_chunks("busy", chunks("held")))
                messages = uploads.in_chunks("busy", chunks("late")), uploads.whole("busy", whole)
                tasks = [asyncio.create_task(waiting.enter_async_context(m)) for m in messages]
                async with uploads.in_chunks("calm", chunks("other")):
                    for _ in range(10):
                        await asyncio.sleep(0)
                assert {("late", 2), ("whole", 0), ("other", 2)} & {*read} == {("other", 2)}
            return [len(data) for data in await asyncio.gather(*tasks)]

    assert awaited(main()) == [3 * SMALL_BYTES, 1]
