"""How a handler reaches the service: a plain call, because `Depends` costs time on each request."""

from starlette.requests import HTTPConnection

from greenroute.service import Service


def service_of(request: HTTPConnection) -> Service:
    service: Service = request.app.state.service
    return service
