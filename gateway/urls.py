from django.urls import path

from gateway import api
from gateway import pages as views

pages = [
    path("site/endpoints", views.endpoint_list, name="endpoints"),
    path("site/new-endpoint", views.new_endpoint, name="new-endpoint"),
    path("site/endpoints/<str:endpoint_name>", views.edit_endpoint, name="endpoint"),
    path("site/endpoints/<str:endpoint_name>/retire", views.retire, name="retire-endpoint"),
    path("site/endpoints/<str:endpoint_name>/test", views.try_connection, name="test-endpoint"),
]

api_routes = [
    path("endpoints", api.endpoints, name="api-endpoints"),
    path("endpoints/<str:endpoint_name>", api.endpoint, name="api-endpoint"),
    path("endpoints/<str:endpoint_name>/test", api.try_connection, name="api-test-endpoint"),
]
