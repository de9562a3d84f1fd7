"""A real kube-apiserver on loopback. It validates and admits objects; with no kubelet, it runs no pod."""

import json
import secrets
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

from cloudcoil.models.keda.v1alpha1 import ScaledObject, TriggerAuthentication


@contextmanager
def api_server(programs, folder):
    """Yields a function that runs kubectl against the server, which knows KEDA's kinds."""
    etcd_url, peer_url = (f"http://127.0.0.1:{_free_port()}" for _ in range(2))
    port, token, key = _free_port(), secrets.token_hex(16), folder / "accounts.key"
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(folder / "apiserver.crt")}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").write_text(json.dumps(config))

    def kubectl(*arguments, objects=()):
        command = [programs / "kubectl", f"--kubeconfig={folder}/kubeconfig", f"--cache-dir={folder}/cache", *arguments]
        return subprocess.run(command, input="\n".join(map(json.dumps, objects)), capture_output=True, text=True)

    etcd = [
        *(f"--{name}-client-urls={etcd_url}" for name in ("listen", "advertise")),
        *(f"--{name}-peer-urls={peer_url}" for name in ("listen", "initial-advertise")),
        f"--initial-cluster=default={peer_url}",
    ]
    server = [
        f"--etcd-servers={etcd_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--cert-dir={folder}",
        f"--token-auth-file={folder}/tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://127.0.0.1",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
    ]
    with _running(programs / "etcd", etcd, folder), _running(programs / "kube-apiserver", server, folder) as process:
        deadline = time.monotonic() + 180
        while kubectl("get", "--raw=/readyz").returncode:
            assert process.poll() is None, (folder / "kube-apiserver.log").read_text()[-2000:]
            assert time.monotonic() < deadline, "kube-apiserver did not become ready"
            time.sleep(0.5)
        definitions = [_definition(ScaledObject), _definition(TriggerAuthentication)]
        for action in (["create"], ["wait", "--for=condition=Established"]):
            done = kubectl(*action, "--filename=-", objects=definitions)
            assert done.returncode == 0, done.stderr
        yield kubectl


@contextmanager
def _running(program, arguments, folder):
    with ExitStack() as stack:
        log = stack.enter_context((folder / f"{program.name}.log").open("w"))
        process = stack.enter_context(subprocess.Popen([program, *arguments], cwd=folder, stdout=log, stderr=log))
        stack.callback(process.kill)
        yield process


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _definition(model):
    """A CustomResourceDefinition, from a model that was generated from KEDA's own."""
    schema = model.model_json_schema(by_alias=True)
    spec = _structural(schema["properties"]["spec"], schema["$defs"])
    plural = f"{model.__name__.lower()}s"
    version = {"name": "v1alpha1", "served": True, "storage": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.keda.sh"},
        "spec": {
            "group": "keda.sh",
            "scope": "Namespaced",
            "names": {"kind": model.__name__, "plural": plural},
            "versions": [{**version, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}}],
        },
    }


def _structural(schema, definitions):
    """Kubernetes takes no references and no unions of types."""
    if "$ref" in schema:
        return _structural(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return _structural(schema["anyOf"][0], definitions)
    result = {name: schema[name] for name in ("type", "required", "enum") if name in schema}
    if "properties" in schema:
        result["properties"] = {name: _structural(field, definitions) for name, field in schema["properties"].items()}
    for name in ("items", "additionalProperties"):
        if isinstance(schema.get(name), dict):
            result[name] = _structural(schema[name], definitions)
    return result
