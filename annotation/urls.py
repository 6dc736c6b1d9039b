from django.urls import path

from annotation.api import flag_list as flag_list_api
from annotation.api import flags as flags_api
from annotation.api import import_export as import_export_api
from annotation.api import items as items_api
from annotation.api import scenarios as scenarios_api
from annotation.api import taxonomy as taxonomy_api
from annotation.views import bank, flags, import_export, new_item, taxonomy

_NODE = "<slug:slug>/taxonomy/<str:code>"

pages = [
    path("p/<slug:slug>/items", bank.bank, name="bank"),
    path("p/<slug:slug>/scenarios", bank.scenarios, name="scenarios"),
    path("p/<slug:slug>/items/new", new_item.new_item, name="new-item"),
    path("p/<slug:slug>/flags", flags.flag_list, name="flags"),
    path("p/<slug:slug>/flags/bulk", flags.flag_actions, name="flag-actions"),
    path("p/<slug:slug>/import", import_export.upload_files, name="import"),
    path("p/<slug:slug>/import/template", import_export.template, name="import-template"),
    path("p/<slug:slug>/uploads/<slug:upload_id>", import_export.preview, name="upload"),
    path("p/<slug:slug>/export", import_export.export, name="export-items"),
    path("p/<slug:slug>/taxonomy", taxonomy.taxonomy, name="taxonomy"),
    path("p/<slug:slug>/taxonomy/new", taxonomy.add, name="taxonomy-add"),
    path("p/<slug:slug>/taxonomy/export", taxonomy.export, name="taxonomy-export"),
    path("p/<slug:slug>/taxonomy/import", taxonomy.import_file, name="taxonomy-import"),
    path(f"p/{_NODE}", taxonomy.node, name="taxonomy-node"),
    path(f"p/{_NODE}/edit", taxonomy.edit, name="taxonomy-edit"),
    path(f"p/{_NODE}/sign-off", taxonomy.sign_off, name="taxonomy-sign-off"),
    path(f"p/{_NODE}/retire", taxonomy.set_retired, {"retired": True}, name="taxonomy-retire"),
    path(f"p/{_NODE}/restore", taxonomy.set_retired, {"retired": False}, name="taxonomy-restore"),
]

api_routes = [
    path("projects/<slug:slug>/items", items_api.items, name="api-items"),
    path("projects/<slug:slug>/scenarios", scenarios_api.scenarios, name="api-scenarios"),
    path("scenarios/<slug:scenario_id>", scenarios_api.scenario_detail, name="api-scenario"),
    path("projects/<slug:slug>/flags", flag_list_api.flagged_items, name="api-flags"),
    path("projects/<slug:slug>/flags/bulk", flag_list_api.flag_actions, name="api-flag-actions"),
    path("projects/<slug:slug>/imports", import_export_api.imports, name="api-imports"),
    path("projects/<slug:slug>/export", import_export_api.ExportView.as_view(), name="api-export-items"),
    path("projects/<slug:slug>/taxonomy", taxonomy_api.taxonomy, name="api-taxonomy"),
    path("projects/<slug:slug>/taxonomy/export", taxonomy_api.export, name="api-taxonomy-export"),
    path("projects/<slug:slug>/taxonomy/import", taxonomy_api.import_file, name="api-taxonomy-import"),
    path(f"projects/{_NODE}", taxonomy_api.node, name="api-taxonomy-node"),
    path(f"projects/{_NODE}/revisions", taxonomy_api.revisions, name="api-taxonomy-revisions"),
    path(f"projects/{_NODE}/sign-off", taxonomy_api.sign_off, name="api-taxonomy-sign-off"),
    path(f"projects/{_NODE}/retire", taxonomy_api.set_retired, {"retired": True}, name="api-taxonomy-retire"),
    path(f"projects/{_NODE}/restore", taxonomy_api.set_retired, {"retired": False}, name="api-taxonomy-restore"),
    path("items/<slug:item_id>", items_api.item_detail, name="api-item"),
    path("items/<slug:item_id>/discard", items_api.discard, name="api-discard"),
    path("items/<slug:item_id>/restore", items_api.restore, name="api-restore"),
    path("items/<slug:item_id>/reopen", items_api.reopen, name="api-reopen"),
    path("items/<slug:item_id>/meta", items_api.meta, name="api-meta"),
    path("items/<slug:item_id>/flags", flags_api.history, name="api-item-flags"),
    path("items/<slug:item_id>/flags/dismiss", flags_api.dismiss, name="api-dismiss-flags"),
]
