"""A loopback HTTP server for stand-ins, with faults that a test can line up."""

import json
import threading

from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server


class Quiet(WSGIRequestHandler):
    def log(self, *args):
        pass


def as_json(data, status=200, **headers):
    return Response(json.dumps(data), status, headers, content_type="application/json")


class Server:
    """`answer` serves each request, unless `interfere` returns a response of its own."""

    def __init__(self):
        self.requests, self.faults = [], []
        self.http = make_server(
            "127.0.0.1", 0, Request.application(self.serve), True, request_handler=Quiet
        )
        self.url = f"http://127.0.0.1:{self.http.port}"

    def __enter__(self):
        threading.Thread(target=self.http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.http.shutdown()

    def serve(self, request):
        self.requests.append(request)
        request.get_data()
        return self.interfere(request) or self.answer(request)

    def interfere(self, request):
        return self.faults.pop(0) if self.faults else None

    def answer(self, request):
        return Response(self.body)
