"""Runs stac-api-validator with pystac's copies of the STAC schemas, on loopback alone."""

import json
import sys

import requests
from pystac.validation.local_validator import get_local_schema_cache
from stac_api_validator.validations import validate_api

SCHEMAS = get_local_schema_cache()
send = requests.adapters.HTTPAdapter.send


def send_or_answer(adapter, request, **options):
    if (schema := SCHEMAS.get(request.url.partition("#")[0])) is None:
        return send(adapter, request, **options)
    response = requests.Response()
    response.status_code, response._content = 200, json.dumps(schema).encode()
    response.request, response.url = request, request.url
    return response


def stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise OSError(f"{arguments[0]} is not on this machine")


requests.adapters.HTTPAdapter.send = send_or_answer
sys.addaudithook(stay_on_loopback)
# Its command line has no way to name the two filter classes.
warnings, errors = validate_api(
    **json.loads(sys.argv[1]),
    **dict.fromkeys(("auth_bearer_token", "auth_query_parameter", "fields_nested_property")),
    **dict.fromkeys(("query_config", "transaction_collection", "headers")),
    validate_pagination=True,
    open_assets_urls=False,
)
print(json.dumps({"errors": errors.as_list(), "warnings": warnings.as_list()}))  # noqa: T201
