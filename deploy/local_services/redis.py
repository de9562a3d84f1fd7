"""Redis, from the system's packages."""

from urllib.parse import quote, urlencode

from .programs import program
from .server import Server
from .site import HOST, write_private


class Redis(Server):
    name = "redis"

    def launch(self) -> None:
        lines = [f"bind {HOST}", 'save ""', "appendonly yes"]
        if self.site.secure:
            lines += ["port 0", f"tls-port {self.port}", "tls-auth-clients no", f"requirepass {self.site.password}"]
            lines += [f"tls-cert-file ../{self.site.certificate.name}", f"tls-key-file ../{self.site.key.name}"]
        else:
            lines.append(f"port {self.port}")
        config = write_private(self.folder / "redis.conf", "\n".join(lines))
        self.spawn([program("redis-server", "redis-server"), config], cwd=self.folder)

    def answers(self) -> bool:
        with self.connect() as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(64).startswith((b"+PONG", b"-NOAUTH"))

    def variables(self) -> dict[str, str]:
        if not self.site.secure:
            return {"TICKETSEG_REDIS_URL": f"redis://{HOST}:{self.port}/0"}
        query = urlencode({"ssl_cert_reqs": "required", "ssl_ca_certs": self.site.authority}, safe="/", quote_via=quote)
        return {"TICKETSEG_REDIS_URL": f"rediss://:{self.site.password}@{HOST}:{self.port}/0?{query}"}
