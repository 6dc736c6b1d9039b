import os

from sombench_site.application import make_application
from sombench_site.data_dir import prepare_home

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sombench_site.settings")
prepare_home()
application = make_application()
