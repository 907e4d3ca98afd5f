"""The language-model chooser, against a server of the tests' own on loopback.

With PGA_TEST_ENDPOINT=http://127.0.0.1:8080/v1, the last test talks to a real one.
"""

import json
import os

import pytest
from serving import STALL, reply
from support import lines_of

import pga
from pga.utils import endpoint

SOURCE = "mine(Wood)\nachieve(agent[Gold] > 0 or agent[Iron] > 0)\ngoto(1, 1)"
WORLD = {"map": ["AWGI"]}
IRON = reply('{"choice": "mine(Iron)"}')
KEY = "sk-secret-0123456789"


def run(agent, url, **settings):
    return agent.run(
        SOURCE, WORLD, repair=True, chooser="llm", endpoint=url, model="tiny", **settings
    )


def test_the_model_is_told_the_situation_and_its_choice_is_followed(bundled, server):
    server.answers += [IRON]
    result = run(bundled, server.url)
    assert result.completed
    assert "mine_iron" in result.actions
    ((_, request),) = server.requests
    assert request["model"] == "tiny"
    schema = request["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["choice"]["enum"] == ["mine(Gold)", "mine(Iron)"]
    told = request["messages"][1]["content"]
    for part in (
        "Subtasks done:\nmine(Wood)\n\n",
        "right, mine_wood",
        "> achieve(",
        "  goto(1, 1)",
    ):
        assert part in told


def test_a_dead_end_is_told_to_the_model(bundled, server):
    server.answers += [IRON, reply('{"choice": "mine(Wood)"}')]
    source = "achieve(agent[Gold] > 0 or agent[Iron] > 0 or agent[Wood] > 0)"
    settings = {"chooser": "llm", "endpoint": server.url, "model": "tiny"}
    assert bundled.run(source, {"map": ["AWG"]}, repair=True, **settings).completed
    assert (
        "Last error:\nmine(Iron) needs env[Iron] > 0"
        in server.requests[1][1]["messages"][1]["content"]
    )


@pytest.mark.parametrize(
    "bad",
    [
        reply(""),
        reply(None),
        reply("I would mine some iron."),
        reply('{"choice": "sell(Gold)"}'),
        reply('{"choice": ["mine(Iron)"]}'),
        reply('{"choice": "mine(Iron)"}', "length"),
        reply('{"choice": "mine(Iron)"}', "content_filter"),
        reply('{"choice": "mine(Iron)"}', refusal="I will not."),
        reply('<think>{"choice": "mine(Iron)"}</think>Hard to say.'),
        reply('<think>{"choice": "mine(Iron)"}'),
        (200, '{"choices": []}'),
        (200, "{}"),
        (200, "null"),
        (200, ""),
        (200, "<html>"),
    ],
)
def test_a_bad_reply_is_asked_again_and_never_obeyed(bundled, server, bad):
    server.answers += [bad, reply('Here:\n```json\n{"choice": "mine(Iron)"}\n```'), bad, bad, bad]
    assert run(bundled, server.url).repairs[0][3::2] == ("mine(Iron)", "")
    (decision,) = run(bundled, server.url).repairs
    assert decision.chosen == "mine(Gold)"
    assert "named no candidate" in decision.note


@pytest.mark.parametrize(
    ("fault", "cause"), [((429, "{}"), "status 429"), (STALL, "no answer within")]
)
def test_rate_limits_and_time_outs_are_retried_and_then_reported(
    bundled, server, monkeypatch, fault, cause
):
    monkeypatch.setattr(endpoint, "RETRIES", 1)
    server.answers += [fault, IRON, fault, fault]
    assert "mine_iron" in run(bundled, server.url, endpoint_timeout=1).actions
    with pytest.raises(pga.PgaError, match=cause):
        run(bundled, server.url, endpoint_timeout=1)
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("error", "keeps_schemas"),
    [("response_format is not supported", False), ("the model is loading", True)],
)
def test_only_a_refused_schema_turns_schemas_off(server, error, keeps_schemas):
    client = endpoint.Endpoint(server.url, "tiny")
    server.answers += [(400, json.dumps({"error": error})), IRON, IRON]
    assert all(client.request_reply([], 10, {"type": "object"}).text for _ in range(2))
    sent = ["response_format" in request for _, request in server.requests]
    assert sent == [True, False, keeps_schemas]


def test_token_limit_takes_the_name_that_the_server_knows(server):
    server.answers += [(400, '{"error": "Unrecognized argument: max_completion_tokens"}'), IRON]
    assert endpoint.Endpoint(server.url, "tiny").request_reply([], 10).text
    limits = [{key for key in request if key.startswith("max_")} for _, request in server.requests]
    assert limits == [{"max_completion_tokens"}, {"max_tokens"}]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (reply("mine(Gold)", "length"), "cut off at the token limit"),
        (reply(None, refusal="No."), "the model refused: 'No.'"),
        (reply("<think>\n```\nmine(Gold)\n```\n</think>"), "holds no answer"),
        (reply("repeat(0): mine(Gold)"), "never reaches a subtask"),
        (reply("```\nmine(Gold)\n```\nor\n```\nmine(Iron)\n```"), "several blocks"),
    ],
)
def test_translation_fails_without_a_whole_answer(cli, server, tmp_path, answer, expected):
    (tmp_path / "say.txt").write_text("Mine a gold and sell it.")
    server.answers += [answer] * 4
    code, output = cli("translate", "say.txt", "--endpoint", server.url, "--model", "tiny")
    assert code == 1
    assert expected in output


def test_translation_ignores_a_draft_in_the_reasoning(cli, server, tmp_path):
    (tmp_path / "say.txt").write_text("Mine an iron.")
    server.answers += [reply("Maybe\n```\nmine(Gold)\n```\nNo.</think>\nmine(Iron)")]
    assert cli("translate", "say.txt", "--endpoint", server.url, "--model", "tiny") == (
        0,
        "mine(Iron)\n",
    )


def test_the_key_goes_to_the_endpoint_and_nowhere_else(cli, server, tmp_path, monkeypatch):
    (tmp_path / "p.pga").write_text(SOURCE)
    (tmp_path / "w.yaml").write_text(json.dumps(WORLD))
    settings = "program=p.pga", "world=w.yaml", "repair=true"
    asking = "chooser=llm", f"endpoint={server.url}", "model=tiny:latest"
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-another-host")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-another-host")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: another-host\nX-A: another-host")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert cli("eval", *settings)[0] == 0
    assert not server.requests

    server.answers += [IRON, IRON, (401, json.dumps({"error": f"bad key {KEY}"}))]
    assert cli("eval", *settings, *asking)[0] == 0
    assert "another-host" not in str(server.requests)
    monkeypatch.setenv("PGA_API_KEY", f"{KEY}\n")
    outputs = [
        cli("eval", "-m", *settings, *asking, "out=out")[1],
        cli("eval", *settings, *asking)[1],
    ]
    assert server.requests[-1][0]["authorization"] == f"Bearer {KEY}"
    assert "status 401" in outputs[1]
    assert lines_of(next(tmp_path.glob("out/*/episodes.jsonl")))[0]["outcome"] == "completed"
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in each for each in [*written, *map(str.encode, outputs)])


@pytest.mark.parametrize(
    "url", ["127.0.0.1:1", "ftp://127.0.0.1", "http://me:pw@127.0.0.1:1", "http://127.0.0.1:x"]
)
def test_a_bad_url_is_refused(bundled, url):
    with pytest.raises(pga.PgaError, match="the endpoint") as refusal:
        run(bundled, url)
    assert "pw" not in str(refusal.value)


@pytest.mark.skipif("PGA_TEST_ENDPOINT" not in os.environ, reason="needs a real server")
def test_a_real_server_names_a_candidate(bundled):
    result = run(bundled, os.environ["PGA_TEST_ENDPOINT"])
    assert result.completed
    assert [(each.weighed, each.note) for each in result.repairs] == [(2, "")]
