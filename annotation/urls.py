from django.urls import path

from annotation import api
from annotation.pages import adding, bank

pages = [
    path("p/<slug:slug>/items", bank.bank, name="bank"),
    path("p/<slug:slug>/items/bulk", bank.bulk, name="bulk"),
    path("p/<slug:slug>/items/new", adding.new_item, name="new-item"),
    path("p/<slug:slug>/import", adding.upload, name="import"),
    path("p/<slug:slug>/taxonomy", bank.taxonomy, name="taxonomy"),
]

api_routes = [
    path("projects/<slug:slug>/items", api.items, name="api-items"),
    path("projects/<slug:slug>/items/bulk", api.bulk, name="api-bulk"),
    path("projects/<slug:slug>/imports", api.imports, name="api-imports"),
    path("projects/<slug:slug>/taxonomy", api.taxonomy, name="api-taxonomy"),
    path("items/<slug:item_id>", api.item_detail, name="api-item"),
    path("items/<slug:item_id>/discard", api.discard, name="api-discard"),
    path("items/<slug:item_id>/restore", api.restore, name="api-restore"),
    path("items/<slug:item_id>/reopen", api.reopen, name="api-reopen"),
    path("items/<slug:item_id>/meta", api.meta, name="api-meta"),
]
