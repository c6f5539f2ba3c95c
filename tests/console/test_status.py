from threading import get_ident

import pytest
from sqlalchemy import event

from goalsuggest import Suggester
from goalsuggest.jobs import Scheduler
from goalsuggest.log import EventLog
from goalsuggest.settings import Settings
from goalsuggest.status import status
from tests.console.host import Admin, host_app
from tests.console.visits import Visits
from tests.support.waiting import eventually


def facts(admin, job):
    names, values = (admin.texts("/", f"#job-{job} {tag}") for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def test_new_installation_is_healthy(suggester, admin):
    assert status(suggester).healthy
    assert admin.texts("/", ".notice") == []
    assert facts(admin, "recompute")["Last success"] == "never"


def test_page_shows_a_run_as_it_goes_and_what_it_found(suggester, searchers, admin, clock):
    searchers.search("library", "https://library.uni.example/", times=3)
    with suggester.runs.leased("recompute"):
        assert admin.texts("/", "#job-recompute .badge") == ["running"]
    suggester.recompute()
    clock.now += 120
    shown = facts(admin, "recompute")
    assert admin.texts("/", "#job-recompute .badge") == ["idle"]
    assert shown["Last success"] == "2 minutes ago"
    assert (shown["Events read"], shown["Navigational queries"]) == ("6", "1")
    assert len(admin.texts("/", "#history-recompute li")) == 2


def test_failed_run_is_a_fault_and_stays_in_the_history(suggester, admin):
    with pytest.raises(OSError), suggester.runs.leased("recompute"):
        raise OSError("No space left on device")
    assert not status(suggester).healthy
    assert "No space left on device" in admin.texts("/", ".notice.bad")[0]
    suggester.recompute()
    assert status(suggester).healthy
    assert "No space left on device" in admin.texts("/", "#history-recompute li")[1]


def test_run_that_no_scheduler_takes_up_is_overdue(suggester, admin):
    assert "The run is requested" in admin.send("/run", job="recompute").text
    assert admin.texts("/", "#job-recompute .badge") == ["overdue"]
    assert "Check that the server" in status(suggester).warnings[0]


def test_only_known_jobs_can_be_requested(admin):
    assert admin.send("/run", job="other").status_code == 404


def test_hosts_jobs_and_problems_stand_beside_the_plugins(suggester):
    app = host_app(suggester, jobs=["crawl"], problems=lambda: ["The index is damaged."])
    with suggester.runs.leased("crawl") as run:
        run.report = {"pages_fetched": 1200, "warnings": ["A site is down. See `crawl --why`."]}
    assert facts(Admin(app), "crawl")["Pages fetched"] == "1,200"
    assert Admin(app).texts("/", ".notice.bad") == ["The index is damaged."]
    assert Admin(app).texts("/", ".notice.warn code") == ["crawl --why"]


def test_damaged_snapshot_is_named(suggester, clock):
    suggester.recompute()
    [file] = suggester.database.folder.glob("snapshot*")
    file.unlink()
    file.write_bytes(b"not a snapshot")
    restarted = Suggester(suggester.database.url, clock=clock)
    assert any("damaged" in fault for fault in status(restarted).faults)


@pytest.mark.parametrize(("visitor", "warned"), [(7, True), (None, False)])
def test_traffic_from_one_address_points_to_trusted_proxies(suggester, searchers, visitor, warned):
    for number in range(20):
        searchers.search(f"query {number}", visitor=visitor)
    found = status(suggester)
    assert any("trusted_proxies" in warning for warning in found.warnings) == warned
    assert found.healthy


def test_overview_explains_an_outage_while_it_lasts(postgresql, tmp_path, clock):
    suggester = Suggester(postgresql.new_database(), folder=tmp_path, clock=clock)
    suggester.log = EventLog(suggester.database, clock, max_waiting=2)
    admin = Admin(host_app(suggester))
    admin.page("/")
    with postgresql.stopped():
        Visits(suggester.log).search("fees", times=5)
        assert "The log is failing" in admin.texts("/", ".notice.bad")[0]
        assert "Events dropped" in admin.texts("/", ".notice.warn")[0]
        assert "cannot be used" in admin.page("/rules", 503).text()
        assert admin.page("/inspector?q=fees").css(".strategy")
    eventually(lambda: status(suggester).healthy)
    suggester.log.close()


def test_status_does_not_wait_out_a_server_that_hangs(postgresql, tmp_path, clock):
    suggester = Suggester(postgresql.new_database(), folder=tmp_path, clock=clock)
    admin = Admin(host_app(suggester))
    admin.page("/")
    asked = []
    event.listen(suggester.database.engine, "do_connect", lambda *_: asked.append(get_ident()))
    with postgresql.frozen():
        assert "does not answer" in status(suggester).warnings[0]
        assert "does not answer" in admin.texts("/", ".notice.bad")[0]
    assert get_ident() not in asked  # all the waiting was left to other threads
    eventually(lambda: status(suggester).healthy)


def test_recompute_now_has_the_scheduler_run_ahead_of_time(tmp_path):
    suggester = Suggester(f"sqlite:///{tmp_path}/log.db", settings=Settings(recompute_seconds=9000))
    scheduler = Scheduler(suggester.database, suggester.jobs())

    def successes(job):
        return sum(bool(run.finished and not run.error) for run in suggester.runs.history(job))

    scheduler.start()
    try:
        eventually(lambda: successes("recompute") == successes("reports") == 1)
        Admin(host_app(suggester)).send("/run", job="recompute")
        eventually(lambda: successes("recompute") == 2)
    finally:
        scheduler.stop()
