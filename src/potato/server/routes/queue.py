from typing import Annotated, Literal

from fastapi import Query, Response

from potato.server.api import Body, Caller, TheProject, TheSite, api_router
from potato.server.routes.items import page_reply
from potato.services import assign, reading

router = api_router("queue")

Position = Annotated[int | None, Query(ge=1, le=2**31 - 1)]


class NextRequest(Body):
    after: str | None = None
    """The item being worked on. The reply is the one to follow it."""


@router.post(
    "/queue/next",
    response_model=reading.ItemPage,
    responses={204: {"description": "Nothing is left."}},
)
async def next_item(site: TheSite, user: Caller, body: NextRequest | None = None) -> Response:
    """The caller's unfinished item, else a new one."""
    project, after = site.project, body.after if body else None
    item_pk = await site.desk.write(lambda: assign.next_item(project, user, after))
    if item_pk is None:
        return Response(status_code=204)
    stored = await site.desk.read(lambda: reading.dealt_item(project, item_pk))
    return await page_reply(site, user, stored)


@router.get("/queue")
def list_queue(
    project: TheProject,
    user: Caller,
    cursor: Position = None,
    position: Position = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
    status: Literal["todo", "draft", "submitted", "skipped", "flagged"] | None = None,
    q: Annotated[str | None, Query(max_length=500)] = None,
) -> reading.QueuePage:
    """The caller's items in order, from `cursor` or `position` on."""
    start = cursor or position or 1
    return reading.list_queue(project, user, start=start, limit=limit, status=status, text=q)


@router.get("/progress")
def progress(project: TheProject, user: Caller) -> assign.Progress:
    return assign.progress(project, user)
