import os

from sombench_site.data_dir import prepare_data_dir
from sombench_site.server.application import make_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sombench_site.settings")
prepare_data_dir()
application = make_application()
