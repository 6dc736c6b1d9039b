"""A verifier that follows docs/releases.md, and uses none of the product's code. It raises on anything wrong."""

import hashlib
import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def _sha256(data):
    return hashlib.sha256(data).hexdigest()


def _parse(text, kind):
    def distinct(pairs):
        assert len(pairs) == len(dict(pairs))
        return dict(pairs)

    parsed = json.loads(text, object_pairs_hook=distinct)
    assert (parsed["format"], parsed["format_version"]) == (kind, 1)
    return parsed


def _check_signature(signature, of, signed, key):
    message = "".join(f"{line}\n" for line in ("sombench-signature-1", of, _sha256(signed), signature["signed_at"]))
    Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(
        bytes.fromhex(signature["signature"]), message.encode()
    )


def check_folder(folder, of, key):
    manifest = (folder / "manifest.json").read_bytes()
    _check_signature(_parse((folder / "signature.json").read_bytes(), "sombench-signature"), of, manifest, key)
    for name, entry in _parse(manifest, of)["files"].items():
        assert _sha256((folder / name).read_bytes()) == entry["sha256"]


def check_receipt(text, key):
    receipt = _parse(text, "sombench-receipt")
    signature = receipt.pop("signature")
    canonical = json.dumps(receipt, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    _check_signature(signature, "sombench-receipt", canonical, key)
    assert receipt["item_hashes"] == sorted(set(receipt["item_hashes"]))
    assert len(receipt["item_hashes"]) == receipt["counts"]["items"]
    return receipt


def disclosed_item(text, receipt_text, key):
    disclosure, receipt = _parse(text, "sombench-disclosure"), check_receipt(receipt_text, key)
    salt = bytes.fromhex(disclosure["salt"])
    assert (len(salt), disclosure["digest"]) == (32, receipt["digest"])
    assert _sha256(salt + disclosure["line"].encode()) in receipt["item_hashes"]
    return json.loads(disclosure["line"])
