"""A language model behind an OpenAI-compatible endpoint that the user has named."""

import json
import os
import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

lazy import openai

from pga.utils.errors import PgaError, format_input
from pga.utils.plugins import require_package

KEY = "PGA_API_KEY"  # not OPENAI_API_KEY, which would send that key to whichever host is named
DEFAULT_TIMEOUT = 600.0  # seconds for a request; a local model may write three tokens a second
RETRIES = 3  # after a timeout, a 429 or a 5xx
UNSUPPORTED_LIMIT = re.compile(
    r"(?is)^(?=.*max_completion_tokens)(?=.*(unsupported|unknown|unrecognized|extra|not permitted))"
)
Message = dict[str, str]


class Reply(NamedTuple):
    """The final `text` of a model's answer, or else the `problem` for which there is none."""

    text: str = ""
    problem: str = ""


class EndpointError(PgaError):
    """The endpoint failed a request, even after retries."""


class Endpoint:
    """A client for the chat completions API.

    Args:
        url: The base URL, such as http://127.0.0.1:8080/v1.
        model: The model's name there.
        timeout: The seconds that one request may take.
    """

    def __init__(self, url: str, model: str, timeout: float = DEFAULT_TIMEOUT) -> None:
        check_url(url)
        require_package("an endpoint", "openai", "llm")

        key = os.environ.get(KEY, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise PgaError(f"{KEY} holds characters that no key has")
        self.url, self.model, self._key = url, model, key
        self.timeout = timeout
        self._takes_schemas, self._token_limit_name = True, "max_completion_tokens"
        # The client would add these from the user's OpenAI settings, which are for another host.
        ambient = [
            line.partition(":")[0].strip()
            for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        ]
        names = {
            "OpenAI-Organization",
            "OpenAI-Project",
            *(name for name in ambient if name.lower() not in ("", "authorization")),
        }
        headers: Any = dict.fromkeys(names, openai.Omit()) | {
            "Authorization": f"Bearer {key or 'none'}"
        }
        self._client = openai.OpenAI(
            base_url=url,
            api_key=key or "none",
            timeout=timeout,
            max_retries=RETRIES,
            default_headers=headers,
        )

    def request_reply(self, messages: list[Message], max_tokens: int, schema: Any = None) -> Reply:
        """Return the model's reply to `messages`, held to a JSON `schema` if the server can."""
        request: Any = {
            "model": self.model,
            "messages": messages,
            self._token_limit_name: max_tokens,
        }
        if schema and self._takes_schemas:
            json_schema = {"name": "reply", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        try:
            return self._read_choice(self._client.chat.completions.create(**request).choices[0])
        except openai.APITimeoutError:
            raise EndpointError(
                f"{self.url}: no answer within {self.timeout:g} s, {RETRIES + 1} times; "
                "endpoint_timeout= or --endpoint-timeout allows longer"
            ) from None
        except openai.APIConnectionError:
            raise EndpointError(f"{self.url}: cannot connect") from None
        except openai.APIStatusError as error:
            body, is_bad_request = (
                self._keyless(error.response.text),
                error.status_code in (400, 422),
            )
            if is_bad_request and UNSUPPORTED_LIMIT.search(body) and "max_tokens" not in request:
                self._token_limit_name = "max_tokens"  # a server that predates the newer name
                return self.request_reply(messages, max_tokens, schema)
            if is_bad_request and "response_format" in request:
                # Later requests keep their schemas unless the server has named that as the fault.
                self._takes_schemas = not re.search("response_format|schema|grammar", body)
                return self.request_reply(messages, max_tokens)
            hint = f"; the key is read from {KEY}" * (error.status_code in (401, 403))
            raise EndpointError(
                f"{self.url}: status {error.status_code}, {body[:300]!r}{hint}"
            ) from None
        except AttributeError, LookupError, TypeError, ValueError:  # the client checks no shapes
            return Reply(problem="the response is not a chat completion")

    def _read_choice(self, choice: Any) -> Reply:
        if refusal := choice.message.refusal:
            return Reply(problem=f"the model refused: {self._keyless(refusal)[:300]!r}")
        if choice.finish_reason == "content_filter":
            return Reply(problem="the server's content filter stopped the reply")
        if choice.finish_reason == "length":
            return Reply(problem="the reply was cut off at the token limit")
        # Some chat templates open the tag in the prompt, so only its end is in the reply.
        text = re.split("</think(?:ing)?>", choice.message.content or "")[-1]
        if re.search("<think(?:ing)?>", text) or not text.strip():
            return Reply(problem="the reply holds no answer")
        return Reply(self._keyless(text))

    def _keyless(self, text: str) -> str:
        """Servers quote a key that they refuse. A short one is a placeholder, and may be a word."""
        return text.replace(self._key, "<key>") if len(self._key) >= 8 else text


def extract_json(reply: str) -> Any:
    """The object in a reply, or None. A server that ignores schemas may put words around it."""
    try:
        return json.loads(reply[reply.index("{") : reply.rindex("}") + 1])
    except ValueError, RecursionError:
        return None


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if "@" in url or "?" in url:
        raise PgaError(f"the endpoint may hold no password and no query; put its key in {KEY}")
    if not sound or not url.isprintable():
        raise PgaError(
            f"the endpoint is a URL such as http://127.0.0.1:8080/v1, not {format_input(url)}"
        )
