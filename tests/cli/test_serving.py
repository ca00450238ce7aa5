"""Races of servers, against mocks whose behaviour is known."""

import csv
import functools
import io
import json
import resource
import signal
import socket
import ssl
import statistics
import subprocess

import pytest

from harness import by_name, finish, statuses, wait_until

TOKENS = 6
BRIEFLY = ("--task=serve", "--seq=16", f"--new-tokens={TOKENS}")
UNTIMED = 7  # The requests of the check and the warm-up.


def flags_for(*flags, **servers):
    window = () if any("--window" in flag for flag in flags) else ("--window=0.2s",)
    return (
        *BRIEFLY,
        *window,
        *(f"--stack={name}={one.url}" for name, one in servers.items()),
        *flags,
    )


def alone(mlrace, server, *flags, status=0):
    return mlrace.case(*flags_for("--rounds=1", *flags, one=server), status=status)["results"][
        "one"
    ]


def test_faster_server_wins_on_the_same_distinct_prompts_and_arrivals(mlrace, mock):
    fast, slow = mock(first_ms=10), mock(first_ms=80, token_ms=10)
    case = mlrace.case(*flags_for("--rate=100", "--slo=ttft=79ms", fast=fast, slow=slow))
    assert (case["rate"], case["concurrency"]) == (100, None)
    assert (case["verdict"]["kind"], case["verdict"]["fastest"]) == ("winner", ["fast"])
    assert any("cannot be paused" in caveat for caveat in case["verdict"]["caveats"])
    for result in case["results"].values():
        serving = result["serving"]
        assert serving["sent"] == serving["completed"] == result["steps"] == 20 * case["rounds"]
        assert serving["output_tokens"] == TOKENS * serving["sent"]
        assert result["latency_ms"]["p95"] >= result["latency_ms"]["median"]
        assert result["agreement"]["state"] == "match"
    slower = case["results"]["slow"]
    assert slower["serving"]["ttft_ms"]["median"] >= 80
    assert slower["serving"]["tpot_ms"]["median"] == pytest.approx(10, rel=0.3)
    assert slower["serving"]["goodput"] == 0 < case["results"]["fast"]["serving"]["goodput"]

    prompts = [sorted(one["prompt"] for one in server.requests) for server in (fast, slow)]
    assert prompts[0] == prompts[1]
    assert len({tuple(prompt.split()[:3]) for prompt in prompts[0]}) == len(prompts[0])
    timed = fast.requests[UNTIMED:]
    assert {
        (len(one["prompt"].split()), one["ignore_eos"], one["temperature"]) for one in timed
    } == {(16, True, 0)}


def test_queue_at_a_fixed_service_time_is_in_the_latency(mlrace, mock):
    server = mock(first_ms=40, is_serial=True)
    result = alone(mlrace, server, "--rate=20", "--window=3s")
    truth = statistics.mean(one["due_ms"] for one in server.requests[UNTIMED:])
    assert truth > 60  # At a use of 80%, theory has 120 ms in the long run.
    assert truth <= result["latency_ms"]["mean"] < truth + 40


def test_stall_shows_in_every_request_that_came_due_during_it(mlrace, mock):
    server = mock(fault="stall", after=UNTIMED + 5)
    result = alone(mlrace, server, "--rate=50", "--window=3s", "--slo=latency=500ms")
    (window,) = result["serving"]["windows"]
    assert window["sent"] == window["completed"] == 150
    assert 55 <= window["sent"] - window["within_slo"] <= 95  # 1.5 s at 50 a second.
    assert 1700 < result["latency_ms"]["p95"] < 2500
    assert result["latency_ms"]["p99"] is None


def test_closed_loop_keeps_so_many_in_flight(mlrace, mock):
    server = mock(first_ms=60)
    result = alone(mlrace, server, "--concurrency=5")
    assert (server.most_in_flight, result["serving"]["sent"]) == (5, 15)


@pytest.mark.parametrize(
    "way",
    [
        {"tokens_a_chunk": 4},
        {"splits_events": True, "newline": "\r\n", "comments": True},
        {"newline": "\r"},
        {"reports_usage": False, "tokens_a_chunk": 2},
        {"refuses_fields": ["ignore_eos", "stream_options"]},
    ],
    ids=str,
)
def test_tokens_are_counted_however_they_are_streamed(mlrace, mock, way):
    case = mlrace.case(*flags_for("--rounds=1", "--rate=40", plain=mock(), odd=mock(**way)))
    odd = case["results"]["odd"]
    assert (odd["status"], odd["agreement"]["state"]) == ("ok", "match")
    assert (odd["serving"]["failed"], odd["serving"]["output_tokens"]) == (0, 8 * TOKENS)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (429, "HTTP 429"),
        (500, "HTTP 500"),
        ("cut", "cut off"),
        ("endless", "timeout"),
        ("huge", "too large"),
        ("garbage", "malformed"),
        ("error", "error in the stream"),
        ("ends:error", "error in the stream"),
        ("ends:abort", "error in the stream"),
        ("empty:stop", "no text"),
        ("empty:length", "no text"),
    ],
)
def test_failed_requests_are_counted_and_lose_the_race(mlrace, mock, fault, kind):
    flaky = mock(fault=fault, every=4, after=UNTIMED)
    flags = flags_for(
        "--rounds=1", "--rate=100", "--timeout=2s", steady=mock(first_ms=10), flaky=flaky
    )
    case = mlrace.case(*flags)
    serving = case["results"]["flaky"]["serving"]
    assert (serving["sent"], serving["completed"], serving["failures"]) == (20, 15, {kind: 5})
    assert serving["goodput"] == pytest.approx(15 / serving["windows"][0]["seconds"])
    assert any(f"failed 5 of 20 requests (5 {kind})" in one for one in case["verdict"]["caveats"])
    assert serving["windows"][0]["comparable_ms"] > (2000 * 2**3) ** (1 / 4)


@pytest.mark.parametrize(
    ("way", "status", "words"),
    [
        ({"fault": 500}, "crashed", "answers no request; HTTP 500"),
        ({"fault": "empty:length"}, "wrong_output", "the reply holds no text"),
        ({"fault": "empty:length", "after": UNTIMED}, "wrong_output", "every request fails"),
        ({"fault": "endless"}, "timeout", "raise --timeout"),
        ({"fault": "huge"}, "wrong_output", "the reply passed 288 KiB"),
        ({"fault": 429, "after": UNTIMED}, "crashed", "every request fails; HTTP 429"),
        ({"fault": "die", "after": UNTIMED + 3}, "crashed", "stopped taking connections"),
        ({"word": "other"}, "wrong_output", 'answers "other other'),
    ],
    ids=str,
)
def test_broken_server_gets_a_status_and_the_other_still_races(mlrace, mock, way, status, words):
    flags = flags_for("--rounds=2", "--rate=40", "--timeout=1s", good=mock(), bad=mock(**way))
    case = mlrace.case(*flags, status=1)
    assert statuses(case) == {"good": "ok", "bad": status}
    assert words in case["results"]["bad"]["reason"]
    assert (case["verdict"]["kind"], case["results"]["bad"]["steps"]) == ("single", 0)


def test_url_where_nothing_listens(mlrace):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        case = mlrace.case(f"--stack=one=http://127.0.0.1:{held.getsockname()[1]}", status=1)
    assert (case["task"], statuses(case)) == ("serve", {"one": "setup_failed"})


def test_server_that_stops_early_is_compared_by_the_token(mlrace, mock):
    short = mock(first_ms=40, token_ms=40, stops_after=3)
    flags = flags_for("--rounds=1", "--rate=40", whole=mock(first_ms=40, token_ms=30), short=short)
    case = mlrace.case(*flags)
    assert case["verdict"]["fastest"][0] == "whole"
    assert case["results"]["short"]["serving"]["stopped_early"] == 8
    assert any("gave 3.00 of the 6 tokens" in one for one in case["verdict"]["caveats"])

    mute = alone(mlrace, mock(stops_after=3, reports_usage=False), status=1)
    assert (mute["status"], "give the MODEL" in mute["reason"]) == ("unsupported", True)


def test_key_is_sent_but_never_stored_or_shown(mlrace, mock):
    mlrace.env.update(MLRACE_API_KEY="sk-first", OTHER="sk-second")
    flags = flags_for(
        "--rounds=1", "--set=b:key_variable=OTHER", a=mock(key="sk-first"), b=mock(key="sk-third")
    )
    done = mlrace("run", *flags, "--verbose", "--output=page.html", status=1)
    assert "b says (HTTP 401): Bearer [the key] is no key of ours" in done.stderr
    assert "Only a was measured" in done.stdout
    files = b"".join(path.read_bytes() for path in mlrace.folder.rglob("*") if path.is_file())
    for key in ("sk-first", "sk-second"):
        assert key not in done.stdout + done.stderr
        assert key.encode() not in files

    mlrace.env["OTHER"] = "one\r\nHost: elsewhere"
    assert "special character" in mlrace.refusal("run", *flags)
    for url in ("http://me:sk-first@127.0.0.1:1/v1", "a=http://127.0.0.1:1/v1?key=sk-first"):
        line = mlrace.refusal("run", f"--stack={url}")
        assert ("MLRACE_API_KEY" in line, "sk-first" in line) == (True, False)


def test_what_a_server_says_is_shown_but_not_stored(mlrace, mock):
    mlrace.env["MLRACE_API_KEY"] = "Zq81xk/Wm44ja"
    server = mock(fault="echo", after=UNTIMED, every=2)
    done = mlrace("run", *flags_for("--rounds=1", "--output=page.html", one=server))
    prompt = server.requests[UNTIMED + 1]["prompt"]
    assert json.dumps(prompt) in done.stderr
    assert "Zq81xk" not in done.stderr
    server.behaviour.after, server.behaviour.every = 0, 1
    mlrace("run", *flags_for("--rounds=1", "--output=page.html", one=server), status=1)
    kept = b"".join(path.read_bytes() for path in mlrace.folder.rglob("*") if path.is_file())
    kept += mlrace("share", "last").stdout.encode()
    for secret in ("Zq81xk", "Wm44ja", prompt, server.requests[-1]["prompt"]):
        assert secret.encode() not in kept


def test_key_goes_to_one_host_and_never_unencrypted(mlrace, mock):
    mlrace.env["MLRACE_API_KEY"] = "sk-first"
    a, b = mock(), mock()
    assert "goes to one host, and this race has 2" in mlrace.refusal("run", *flags_for(a=a, b=b))
    assert a.keys == b.keys == set()
    mlrace("run", *flags_for("--rounds=1", "--set=b:key_variable=MLRACE_API_KEY", a=a, b=b))
    assert (a.keys, b.keys) == ({""}, {"Bearer sk-first"})
    for host in ("models.invalid", "127.0.0.1.invalid", "localhost.invalid"):
        assert "unencrypted" in mlrace.refusal("run", f"--stack=far=http://{host}/v1")


@pytest.mark.parametrize("field", ["content", "reasoning_content", "reasoning"])
def test_all_are_asked_to_chat_if_one_can_only_that(mlrace, mock, field):
    both, chat = mock(), mock(paths=["/chat/completions"], chat_field=field)
    case = mlrace.case(*flags_for("--rounds=1", "--rate=40", both=both, chat=chat))
    for result in case["results"].values():
        assert (result["agreement"]["state"], result["effective"]["endpoint"]) == ("match", "chat")
        assert (result["serving"]["failed"], result["serving"]["output_tokens"]) == (0, 8 * TOKENS)
    assert {one["path"] for one in both.requests[UNTIMED:]} == {"/chat/completions"}


def test_chat_answers_are_compared(mlrace, mock):
    a, b = mock(), mock(word="other")
    case = mlrace.case(*flags_for("--rounds=1", "--endpoint=chat", a=a, b=b), status=1)
    assert statuses(case) == {"a": "ok", "b": "wrong_output"}
    assert {one["path"] for one in a.requests} == {"/chat/completions"}


def test_server_without_either_path_costs_only_its_row(mlrace, mock):
    good = mock()
    case = mlrace.case(*flags_for("--rounds=1", good=good, lost=mock(paths=[])), status=1)
    assert "HTTP 404" in case["results"]["lost"]["reason"]
    assert {one["path"] for one in good.requests} == {"/completions"}


def test_limit_on_open_files_is_raised_or_named(mlrace, mock):
    def run_within(hard, status):
        flags = flags_for("--rounds=1", "--concurrency=100", one=mock(first_ms=200))
        limit = functools.partial(resource.setrlimit, resource.RLIMIT_NOFILE, (64, hard))
        return mlrace("run", *flags, "--format=json", preexec_fn=limit, status=status)

    (case,) = json.loads(run_within(512, status=0).stdout)["cases"]
    assert case["results"][0]["serving"]["failed"] == 0
    assert "more than the 64 open files" in run_within(64, status=1).stderr


def test_https_trusts_the_named_certificates(mlrace, mock):
    key, certificate = mlrace.folder / "key.pem", mlrace.folder / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True)
    server = mock()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.get_request = lambda: (
        context.wrap_socket((accepted := server.socket.accept())[0], server_side=True),
        accepted[1],
    )
    server.url = f"https://localhost:{server.server_port}/v1"
    for file in (mlrace.folder / "none.pem", None):
        mlrace.env["SSL_CERT_FILE"] = mlrace.env["CURL_CA_BUNDLE"] = str(file or "")
        assert "no connection" in alone(mlrace, server, status=1)["reason"]
    mlrace.env["SSL_CERT_FILE"] = str(certificate)
    assert alone(mlrace, server)["serving"]["failed"] == 0


def test_shared_run_does_not_name_the_servers_host(mlrace, mock):
    url = mock().url.replace("127.0.0.1", "localhost")
    mlrace("run", *flags_for("--rounds=1", f"--stack={url}"))
    assert "localhost" in mlrace("show", "last").stdout
    assert "localhost" not in mlrace("share", "last", "--format=json").stdout


def test_neither_redirect_nor_proxy_leads_elsewhere(mlrace, mock):
    elsewhere = mock()
    proxy = elsewhere.url.removesuffix("/v1")
    mlrace.env.update(http_proxy=proxy, ALL_PROXY=proxy, no_proxy="", NO_PROXY="")
    result = alone(mlrace, mock(redirect=elsewhere.url), status=1)
    assert "HTTP 307: mlrace follows no redirect" in result["reason"]
    assert elsewhere.requests == []


def test_shared_prefix_begins_every_prompt(mlrace, mock):
    server = mock()
    alone(mlrace, server, "--shared-prefix=10", "--rate=40")
    prompts = [one["prompt"].split() for one in server.requests[UNTIMED:]]
    assert len({tuple(words[:10]) for words in prompts}) == 1
    assert len({tuple(words[10:]) for words in prompts}) == len(prompts) == 8


def test_server_is_not_sent_the_prompts_of_an_earlier_run(mlrace, mock):
    server = mock()
    for _ in range(2):
        alone(mlrace, server, "--rate=40")
    timed = [one["prompt"] for one in server.requests if one["max_tokens"] == TOKENS]
    assert len(set(timed)) == len(timed) == 22


def test_highest_rate_is_below_the_capacity_and_ranks_the_servers(mlrace, mock):
    servers = {"one": mock(first_ms=8, is_serial=True), "half": mock(first_ms=24, is_serial=True)}
    case = mlrace.case(*flags_for("--rate=max", "--slo=ttft=200ms", "--rounds=3", **servers))
    assert case["verdict"]["fastest"][0] == "one"
    for name, capacity in (("one", 1000 / 8), ("half", 1000 / 24)):
        serving = case["results"][name]["serving"]
        assert serving["max_rate_low"] * 0.999 < serving["max_rate"] < serving["max_rate_high"]
        assert 0.4 * capacity < serving["max_rate"] < 1.06 * capacity
    assert "most requests/s" in mlrace("show", "last").stdout

    hopeless = alone(mlrace, mock(first_ms=50), "--rate=max", "--slo=ttft=10ms", status=1)
    assert "misses the --slo even when idle" in hopeless["reason"]


def test_embeddings_race_and_are_compared(mlrace, mock):
    flags = flags_for("--endpoint=embeddings", "--rounds=1", a=mock(), b=mock(), c=mock(word="c"))
    case = mlrace.case(*flags, status=1)
    assert statuses(case) == {"a": "ok", "b": "ok", "c": "wrong_output"}
    assert case["new_tokens"] is case["results"]["a"]["serving"]["ttft_ms"]["median"] is None


def test_gate_compare_and_formats(mlrace, mock):
    old, new = mock(first_ms=5), mock(first_ms=100)
    gate = ("--baseline=old", "--fail-if-slower=20%", "--rate=50")
    first = mlrace.json("run", *flags_for(*gate, "--rounds=8", old=old, new=new), status=3)
    assert by_name(first["cases"][0])["results"]["new"]["vs_baseline"]["shown_slower"]
    rows = list(csv.DictReader(io.StringIO(mlrace("show", "last", "--format=csv").stdout)))
    assert [(row["rate"], row["failed"]) for row in rows] == [("50", "0")] * 2
    assert float(rows[1]["ttft_median_ms"]) >= 100
    assert "| ttft ms |" in mlrace("show", "last", "--format=markdown").stdout

    new.behaviour.fault, new.behaviour.every = 429, 2
    mlrace("run", *flags_for("--rate=50", "--rounds=4", old=old, new=new))
    compared = mlrace("compare", first["run"], "last", "--fail-if-slower=500%", status=3)
    assert "new fails more of its requests" in compared.stdout


def test_resume_finishes_an_interrupted_run_and_goes_on_with_an_open_one(mlrace, mock):
    a, b = mock(), mock()
    process = mlrace.start("run", *flags_for("--rate=40,5", "--rounds=1", a=a, b=b))
    wait_until(lambda: len(b.requests) >= 2 * UNTIMED + 8)
    process.send_signal(signal.SIGINT)
    finish(process, status=130)
    resumed = mlrace.json("resume", "last")["cases"]
    assert [(case["rate"], case["complete"]) for case in resumed] == [(40, True), (5, True)]

    mlrace("run", *flags_for("--rate=40", "--rounds=1", a=a, b=b))
    (case,) = mlrace.json("resume", "last", "--budget=1.5s")["cases"]
    result = case["results"][0]
    assert result["serving"]["sent"] == result["steps"] == 8 * case["rounds"] > 8


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--rate=0", "--rate cannot be '0'"),
        ("--rate=nan", "--rate cannot be 'nan'"),
        ("--rate=max", "needs an --slo"),
        ("--slo=ttft=500", "with a unit"),
        ("--slo=ttft=1s,TTFT=2s", "twice"),
        ("--concurrency=513", "512"),
        ("--batch=2", "--batch does not apply"),
        ("--shared-prefix=128", "leaves nothing"),
        ("--task=forward", "needs --task serve"),
        ("--stack=ftp://127.0.0.1/v1", "not of the form"),
        ("--stack=ollama", "ollama needs a MODEL"),
    ],
)
def test_bad_options_are_refused(mlrace, flags, words):
    assert words in mlrace.refusal("run", "--stack=one=http://127.0.0.1:1/v1", flags)
