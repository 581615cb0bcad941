"""Saved conversations: list, search, open, rename, delete, and their images."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from msgspec import Meta, Struct

from greenroute.api.deps import service_of
from greenroute.api.wire import json_response, read_body
from greenroute.web.turns import shown

router = APIRouter()

_PAGE = 100
_Id = Annotated[str, Path(pattern=r"^[0-9a-f]{1,32}$")]


class Rename(Struct):
    title: Annotated[str, Meta(min_length=1, max_length=200)]


@router.get("/conversations")
async def find(
    request: Request,
    query: Annotated[str, Query(max_length=200)] = "",
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    service = service_of(request)
    found = await asyncio.to_thread(service.store.conversations.find, query, _PAGE + 1, offset)
    return json_response(
        {
            "conversations": found[:_PAGE],
            "more": len(found) > _PAGE,
            "stores_text": service.settings.store_text,
        }
    )


@router.get("/conversations/{id}")
async def open_conversation(request: Request, id: _Id) -> Response:
    conversation, turns = await asyncio.to_thread(service_of(request).store.conversations.open, id)
    return json_response(
        {"id": id, "title": conversation.title, "turns": [shown(turn) for turn in turns]}
    )


@router.patch("/conversations/{id}")
async def rename(request: Request, id: _Id) -> Response:
    service = service_of(request)
    title = service.gate.mask((await read_body(request, Rename)).title)
    await asyncio.to_thread(service.store.conversations.rename, id, title)
    return Response(status_code=204)


@router.delete("/conversations/{id}")
async def delete(request: Request, id: _Id) -> Response:
    await asyncio.to_thread(service_of(request).store.conversations.delete, id)
    return Response(status_code=204)


@router.get("/images/{id}")
async def image(request: Request, id: _Id) -> Response:
    picture = await asyncio.to_thread(service_of(request).store.conversations.image, id)
    # The type is the cloud's word, so a browser must never take the bytes for a document.
    headers = {"Content-Security-Policy": "sandbox; default-src 'none'"}
    return Response(picture.data, media_type=picture.mime_type, headers=headers)
