from django.urls import path

from gateway.api import endpoints as endpoints_api
from gateway.views import endpoints

pages = [
    path("site/endpoints", endpoints.endpoint_list, name="endpoints"),
    path("site/new-endpoint", endpoints.edit_endpoint, name="new-endpoint"),
    path("site/endpoints/<str:name>", endpoints.edit_endpoint, name="endpoint"),
    path("site/endpoints/<str:name>/retire", endpoints.retire, name="retire-endpoint"),
    path("site/endpoints/<str:name>/test", endpoints.try_connection, name="test-endpoint"),
]

api_routes = [
    path("endpoints", endpoints_api.endpoints, name="api-endpoints"),
    path("endpoints/<str:name>", endpoints_api.endpoint, name="api-endpoint"),
    path("endpoints/<str:name>/test", endpoints_api.try_connection, name="api-test-endpoint"),
]
