from tests.support.common import document, refused


def test_a_key_works_until_it_is_revoked(tenant):
    made = tenant.client.create_key("reader", ["evaluations:read"])
    with tenant.server.client(made.secret) as reader:
        assert list(reader.list_runs()) == []
        with refused("missing_permission"):
            reader.submit(document())
        tenant.client.revoke_key(made.key.key_id)
        with refused("unknown_key"):
            list(reader.list_runs())
    listed = {key.name: key.HasField("revoked_at") for key in tenant.client.list_keys()}
    assert listed == {"reader": True, "first key": False}


def test_a_key_cannot_make_or_revoke_a_stronger_one(tenant):
    [first] = tenant.client.list_keys()
    with tenant.server.client(tenant.key_with("keys:write", "events:read")) as narrow:
        assert narrow.create_key("fine", ["events:read"]).secret
        with refused("missing_permission"):
            narrow.create_key("more", ["evals:write"])
        with refused("missing_permission"):
            narrow.revoke_key(first.key_id)
        with refused("invalid_permission"):
            narrow.create_key("typo", ["event:read"])


def test_only_the_operator_reaches_into_organisations(tenant):
    with refused("operator_only"):
        tenant.client.create_key("x", ["events:read"], organisation="default")
    with tenant.server.client() as operator:
        assert operator.create_key("x", ["keys:write"], organisation=tenant.name).secret
        assert {"default", tenant.name} <= set(operator.list_organisations())
        with refused("organisation_exists"):
            operator.create_organisation(tenant.name)
        with refused("invalid_name"):
            operator.create_organisation("a/live")


def test_waiting_for_scores_needs_the_right_to_read_them(tenant):
    with tenant.server.client(tenant.key_with("events:write")) as writer:
        with refused("missing_permission"):
            writer.submit(document(), wait=True)
        assert not writer.submit(document()).duplicate


def test_no_secret_is_stored_or_logged(sqlite_tenant):
    server = sqlite_tenant.server
    data = server.log_path.parent / "data"
    kept = b"".join(path.read_bytes() for path in [server.log_path, *data.glob("evalfleet.db*")])
    assert sqlite_tenant.name.encode() in kept
    assert sqlite_tenant.key.encode() not in kept and server.key.encode() not in kept
    assert {path.stat().st_mode & 0o777 for path in data.glob("[ae]*")} == {0o600}
