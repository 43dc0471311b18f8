"""A fake of AI Arena's web API on loopback, with the behavior of aiarena-web's views, serializers and pagination."""

import email
import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN, OWN_BOT_ID, OTHER_BOT_ID = "0123456789abcdef", 7, 8
FLAGS = {"bot_zip_publicly_downloadable": False, "bot_data_publicly_downloadable": False, "bot_data_enabled": True}


class FakeAiArena(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url, self.requests, self.closed = f"http://127.0.0.1:{self.server_port}", [], threading.Event()
        self.max_zip_bytes, self.failure_mode, self.next_page_host = 50 * 2**20, None, self.url
        self.bot_data = self.response_override = None
        self.tables = {"matches": [], "match-participations": [], "maps": [{"id": 1, "name": "PylonAIE_v4"}]}
        self.tables["bots"] = [
            {"id": bot_id, "name": name, "plays_race": {"label": race}, "bot_zip_md5hash": None, "bot_data": None}
            for bot_id, name, race in ((OWN_BOT_ID, "Brood", "Z"), (OTHER_BOT_ID, "Rival\x1b[2J", "T"))
        ]
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()

    def add_matches(self, result, cause="game_rules", count=1):
        """The own bot alternates between participants 1 and 2. A match whose `result` is None is in progress."""
        for _ in range(count):
            match_id = len(self.tables["matches"]) + 1
            names = [bot["name"] for bot in self.tables["bots"]][:: 1 if match_id % 2 else -1]
            created = f"2027-01-{1 + match_id // 100:02}T10:00:00Z"
            outcome = {"created": created, "bot1_name": names[0], "bot2_name": names[1]}
            self.tables["matches"].append({"id": match_id, "map": 1, "result": outcome if result else None})
            participation = {"id": 2 * match_id, "match": match_id, "participant_number": 2 - match_id % 2}
            participation |= {"bot": OWN_BOT_ID, "match_log": "a link", "resultant_elo": 1600 + match_id}
            self.tables["match-participations"].append(participation | {"result": result, "result_cause": cause})

    def set_bot_data(self, content):
        self.bot_data, self.tables["bots"][0]["bot_data"] = content, "a link"

    def count_uploads(self):
        return sum(method == "PATCH" for method, *_ in self.requests)

    def handle_error(self, *_):
        pass  # the client has disconnected


class RequestHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send_content(self, status, content):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/zip" if isinstance(content, bytes) else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def route_request(self):
        server, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.requests.append((self.command, url.path, self.headers.get("Authorization")))
        if self.headers.get("Authorization") != f"Token {TOKEN}":
            return self.send_content(403, {"detail": "Invalid token."})
        if server.response_override is not None:
            return self.send_content(200, server.response_override)
        table, *segments = url.path.strip("/").split("/")[1:]
        if not segments:
            return self.send_content(200, self.get_page(table, dict(parse_qsl(url.query))))
        if (row := next((row for row in server.tables[table] if row["id"] == int(segments[0])), None)) is None:
            return self.send_content(404, {"detail": "Not found."})
        if self.command == "PATCH":
            return self.send_content(*self.update_bot(row, body))
        self.send_content(200, {"data": server.bot_data, "match-log": b"the log"}.get(segments[-1], row))

    do_GET = do_PATCH = route_request

    def get_page(self, table, query):
        limit, offset = int(query.pop("limit", 100)), int(query.pop("offset", 0))
        rows = self.server.tables[table][:: -1 if query.pop("ordering", "") else 1]
        rows = [row for row in rows if all(str(row.get(key, value)) == value for key, value in query.items())]
        next_url = f"{self.server.next_page_host}/api/{table}/?offset={offset + limit}"
        has_next = offset + limit < len(rows)
        return {"count": len(rows), "next": next_url if has_next else None, "results": rows[offset : offset + limit]}

    def update_bot(self, bot, body):
        server = self.server
        form = email.message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + body)
        fields = {
            part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
            for part in form.get_payload()
        }
        if server.failure_mode == "no_response":
            server.closed.wait()
        if bot["id"] != OWN_BOT_ID:
            return 403, {"detail": "You do not have permission to perform this action."}
        if server.failure_mode == "server_error":
            return 500, b"<h1>Server Error (500)</h1>"
        if (content := fields.get("bot_zip")) and server.failure_mode != "upload_ignored":
            if len(content) > server.max_zip_bytes:
                return 400, {"bot_zip": ["File too large."]}
            if "run.py" not in zipfile.ZipFile(io.BytesIO(content)).namelist():
                return 400, {"bot_zip": ["Incorrect bot zip file structure."]}
            bot["bot_zip_md5hash"] = hashlib.md5(content).hexdigest()
        return 200, FLAGS
