"""A service that is not written in Go. Usage: service.py PORT"""
import gzip
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def date_time_string(self, timestamp=None):
        return "Thu, 01 Jan 1970 00:00:00 GMT"

    def log_message(self, *args):
        pass

    def reply(self, status, body, *headers):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        if body is not None:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if body and self.command != "HEAD":
            self.wfile.write(body)

    def answer(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/gzip":
            self.reply(200, gzip.compress(b"penguin" * 99, mtime=0), ("Content-Encoding", "gzip"))
        elif self.path == "/redirect":
            self.reply(302, b"", ("Location", "/elsewhere"), ("Set-Cookie", "b=2"), ("Set-Cookie", "a=1;path=/"))
        elif self.path == "/untyped":
            self.reply(200, b"<html>" + bytes(range(256)) * 999)
        elif self.path == "/empty":
            self.reply(204, None)
        elif self.path == "/chunked":
            self.reply(200, None, ("Transfer-Encoding", "chunked"), ("Trailer", "Sum"))
            self.wfile.write(b"2\r\nab\r\n0\r\nSum: 7\r\n\r\n")
        else:
            seen = sorted((k.lower(), v) for k, v in self.headers.items() if k.lower() != "connection")
            self.reply(200, repr((self.requestline, seen, sent)).encode(), ("Content-Type", "text/plain;charset=UTF-8"))

    do_GET = do_HEAD = do_POST = do_OPTIONS = answer


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
