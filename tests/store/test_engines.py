"""Reaching a server, and losing it."""

import socket
import traceback
from urllib.parse import urlsplit

import pytest

from scenemem.model.errors import InputError, StoreError
from scenemem.store.bolt import open_store
from tests.faults.relay import relayed
from tests.store.samples import add, commit, nodes

SECRET = "s3cr/et#w@rd"


def refused(kind, cause, location, **options):
    with pytest.raises(kind, match=cause) as caught:
        open_store(location, scene="a", **options)
    assert "\n" not in str(caught.value)
    assert "s3cr" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "bolt+s", "neo4j+ssc"])
def test_an_unreachable_server(scheme, capfd):
    with socket.socket() as reserved:  # bound, so that it is ours, but not listening
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        refused(StoreError, f"cannot reach Neo4j at .*{address}", f"{scheme}://neo4j:{SECRET}@{address}")
    assert capfd.readouterr() == ("", "")


def test_bad_uris_and_auth():
    refused(InputError, "starts with one of neo4j", f"http://neo4j:{SECRET}@host.invalid")
    refused(InputError, "looks like", f"bolt://neo4j:{SECRET[:4]}")
    refused(InputError, "looks like", "bolt://")
    refused(InputError, "database=", "bolt://host.invalid/movies")
    refused(InputError, "auth must be", "bolt://host.invalid", auth=SECRET)


def test_a_wrong_password_or_database(neo4j_server):
    if neo4j_server["auth"]:
        refused(StoreError, "refused the user name or password", neo4j_server["location"], auth=("x", SECRET))
    refused(StoreError, "nowhere", **neo4j_server, database="nowhere")


@pytest.mark.parametrize("server", ["neo4j"], indirect=True)
def test_routing_with_the_password_in_the_uri(store, engine, opened):
    uri = urlsplit(engine["location"])
    login = ":".join(engine["auth"]) + "@" if engine["auth"] else ""
    routed = opened(f"{uri.scheme.replace('bolt', 'neo4j')}://{login}{uri.netloc}", scene=store.scene)
    commit(routed, add(1))
    assert list(nodes(routed)) == list(nodes(store)) == [1]
    assert "@" not in repr(routed)


@pytest.mark.parametrize("deliver", [True, False], ids=["answer lost", "request lost"])
def test_a_commit_that_loses_its_connection_lands_once(store, engine, opened, deliver):
    with relayed(engine, deliver=deliver) as (relay, options):
        relay.armed = True
        commit(opened(**options), add(1), delta=b"once")
    assert not relay.armed
    assert (store.deltas(0), len(store.load().nodes)) == ([b"once"], 1)
