"""JSON in and out of a handler, through msgspec: several times quicker than FastAPI's own."""

from typing import TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from greenroute.errors import BadInput
from greenroute.messages import MAX_NESTING

Body = TypeVar("Body")

encode = msgspec.json.encode


async def read_body(request: Request, kind: type[Body]) -> Body:
    """The request's JSON. Content-Type is not looked at, because `curl -d` sends the wrong one."""
    body = await request.body()
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.ValidationError as error:
        raise BadInput(f"The request can't be used: {str(error)[:500]}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        # msgspec calls this one "truncated". JavaScript sends it after cutting an emoji in two.
        hint = " It may hold half of a surrogate pair." if b"\\ud" in body.lower() else ""
        raise BadInput(f"The request body is not valid JSON in UTF-8: {error}.{hint}") from None
    except RecursionError:
        raise BadInput(f"The request is nested over {MAX_NESTING} levels deep.") from None


def json_response(content: object, status: int = 200) -> Response:
    return Response(encode(content), status, media_type="application/json")
