"""The parts of GitHub's and GitLab's APIs that the agent reads and that `gh` and `glab` open a pull request with."""

import json

from servers import Server

FORGE_TOKEN = "made-up-token-" + "of-the-forge-user"
LOGS = "https://files.example.test/logs/5?signature=abc"


class Forge(Server):
    """Every project is private, so a request without the token finds nothing."""

    def __init__(self, certificate):
        super().__init__(certificate=certificate)
        self.opened = []
        self.log = "the log"

    def answer(self, request):
        path = request.path.split("?")[0]
        if path == "/logs/5":
            request.reply(self.log, content_type="text/plain")
        elif FORGE_TOKEN not in request.headers.get("Authorization", "") + request.headers.get("Private-Token", ""):
            request.reply({"message": "Not Found"}, 404)
        elif path == "/graphql" and self.opened and b"createPullRequest" in request.body:
            request.reply(
                {"data": {"createPullRequest": None}, "errors": [{"type": "UNPROCESSABLE", "message": "A pull request already exists for team:fix."}]}
            )
        elif path == "/graphql":
            request.reply({"data": self.query(**json.loads(request.body))})
        elif path.endswith("/actions/jobs/5/logs"):
            request.wfile.write(f"HTTP/1.1 302 Found\r\nLocation: {LOGS}\r\nContent-Length: 0\r\n\r\n".encode())
        elif path.endswith("/merge_requests") and request.command == "POST":
            self.opened.append(json.loads(request.body))
            request.reply({"id": 1, "iid": 7, "title": "", "web_url": "https://gitlab.com/team/app/-/merge_requests/7"}, 201)
        elif path.startswith("/api/v4/projects/") and path.count("/") == 4:
            request.reply(
                {
                    "id": 3,
                    "path_with_namespace": "team/app",
                    "default_branch": "main",
                    "merge_requests_enabled": True,
                    "merge_requests_access_level": "enabled",
                    "namespace": {"full_path": "team"},
                    "web_url": "https://gitlab.com/team/app",
                    "http_url_to_repo": "https://gitlab.com/team/app.git",
                    "ssh_url_to_repo": "git@gitlab.com:team/app.git",
                }
            )
        else:
            request.reply({"title": "read with the token", "body": self.log, "as": request.headers.get("Accept")})

    def query(self, query, variables=None):
        if "createPullRequest" in query:
            self.opened.append(variables["input"])
            return {"createPullRequest": {"pullRequest": {"id": "P", "url": "https://github.com/team/app/pull/7"}}}
        if "pullRequests" in query:
            return {"repository": {"pullRequests": {"nodes": []}, "defaultBranchRef": {"name": "main"}}}
        project = {"id": "R", "name": "app", "owner": {"login": "team"}, "viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}
        return {"repo_000": project, "viewer": {"login": "me"}} if "repo_000" in query else {"repository": project}
