import asyncio

from fleet.core.fairness import Shares, Turns
from sandbox.jail.config import nsjail_binary
from tests.support.commands import Process
from tests.support.common import ONE, SPIN, an_eval, awaited, document, eventually, scored, spinning


def test_a_holder_with_none_gets_one_while_a_greedy_holder_waits():
    shares = Shares(usual=2, most=3)
    for _ in range(2):
        assert shares.next_of("a") == "a"
        shares.take("a")
    assert shares.next_of("a") is None
    assert shares.next_of("ab") == "b"
    shares.take("b")
    assert shares.next_of("abc") is None
    shares.give_back("a")
    assert shares.next_of("abc") == "c"


def test_turns_go_round_and_a_cancelled_waiter_leaks_none():
    async def main():
        shares, order = Shares(usual=1, most=1), []
        turns = Turns(shares)

        async def use(holder):
            async with turns.turn(holder):
                order.append(holder)
                await asyncio.sleep(0)

        tasks = [asyncio.create_task(use(holder)) for holder in "aaabbc"]
        await asyncio.sleep(0)
        tasks[-1].cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        return "".join(order), shares.out

    assert awaited(main()) == ("ababa", 0)


def test_a_thousand_waiting_jobs_do_not_hold_up_another_organisation(
    tmp_path, database_flags, new_tenant
):
    """The server starts without a jail, so that the whole flood is waiting when work begins."""
    link = tmp_path / "nsjail"
    env = {"EVALFLEET_NSJAIL": str(link), "EVALFLEET_DRAIN_SECONDS": "0.1"}
    with Process(tmp_path, "--jails", "2", *database_flags, env=env) as server:
        loud, quiet = new_tenant(server).client, new_tenant(server).client
        spins_from_the_tenth = f"{ONE} if int(session.session_id) < 10 else {SPIN}"
        for key in "abc":
            loud.deploy(an_eval(key, spins_from_the_tenth, timeout_seconds=60))
        quiet.deploy(an_eval())
        assert len(list(loud.submit_all(document(str(n)) for n in range(1000)))) == 1000
        quiet.submit(document("first"))
        link.symlink_to(nsjail_binary())

        [run] = eventually(lambda: list(quiet.list_runs()))
        earlier = loud.list_runs(until=run.completed_at.ToDatetime())
        assert len({each.session_id for each in earlier}) <= 5

        eventually(lambda: len(spinning(server.child.pid)) == 2)
        assert scored(quiet, document("second"))["check"].status == "succeeded"
        assert list(loud.list_runs(status="timed_out")) == []
