"""The web app: the page, and under /app the calls that only it makes."""

from fastapi import APIRouter

from greenroute.web import chat, conversations, dashboard, page

router = APIRouter(include_in_schema=False)
router.include_router(page.router)
for module in (chat, conversations, dashboard):
    router.include_router(module.router, prefix="/app")
