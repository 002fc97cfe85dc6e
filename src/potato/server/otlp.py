"""OTLP/HTTP on the wire: compressed bodies, and replies in protobuf or JSON."""

import zlib

from fastapi import Response

from potato.errors import InputError, TooLargeError
from potato.server.api import Reply
from potato.server.guard import MAX_TRACES_BODY_BYTES

PROTOBUF = "application/x-protobuf"
JSON = "application/json"


def decompressed(body: bytes, encoding: str) -> bytes:
    """A body with its compression undone, and the size limit applied to the result."""
    encoding = encoding.strip().lower()
    if encoding not in ("", "identity", "gzip", "deflate"):
        raise InputError("Content-Encoding must be gzip or deflate.")
    if encoding in ("", "identity") and not body.startswith(b"\x1f\x8b"):
        return body
    parts, room = [], MAX_TRACES_BODY_BYTES
    while body:
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            parts.append(inflater.decompress(body, room + 1))
        except zlib.error:
            raise InputError("The body is not valid gzip.") from None
        if (room := room - len(parts[-1])) < 0:
            raise TooLargeError(
                f"The body unpacks to more than {MAX_TRACES_BODY_BYTES >> 20} MiB. "
                "Send it in smaller parts."
            )
        if not inflater.eof or len(parts) > 1000:
            raise InputError("The gzip body is cut short.")
        body = inflater.unused_data
    return b"".join(parts)


def success(media_type: str, rejected: int, message: str) -> Response:
    """A message with nothing rejected is a warning."""
    if media_type != PROTOBUF:
        partial = {"rejectedSpans": str(rejected), "errorMessage": message}
        return Reply({"partialSuccess": partial} if rejected or message else {})
    from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

    reply = service.ExportTraceServiceResponse()
    if rejected or message:
        reply.partial_success.rejected_spans = rejected
        reply.partial_success.error_message = message
    return Response(reply.SerializeToString(), media_type=PROTOBUF)


def failure(media_type: str, status: int, message: str, headers: dict[str, str]) -> Response:
    """A `google.rpc.Status`."""
    if media_type != PROTOBUF:
        return Reply({"message": message}, status, headers)
    from google.rpc.status_pb2 import Status

    return Response(Status(message=message).SerializeToString(), status, headers, PROTOBUF)
