"""The exception for a request that the server rejects."""


class RequestError(Exception):
    """The message is sent in `Response.error`, in place of a result."""
