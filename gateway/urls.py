from django.urls import path

from gateway import api
from gateway import pages as views

pages = [
    path("site/endpoints", views.endpoint_list, name="endpoints"),
    path("site/new-endpoint", views.new_endpoint, name="new-endpoint"),
    path("site/endpoints/<str:name>", views.edit_endpoint, name="endpoint"),
    path("site/endpoints/<str:name>/retire", views.retire, name="retire-endpoint"),
    path("site/endpoints/<str:name>/test", views.try_connection, name="test-endpoint"),
]

api_routes = [
    path("endpoints", api.endpoints, name="api-endpoints"),
    path("endpoints/<str:name>", api.endpoint, name="api-endpoint"),
    path("endpoints/<str:name>/test", api.try_connection, name="api-test-endpoint"),
]
