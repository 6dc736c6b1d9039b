import os

from django.core.wsgi import get_wsgi_application

from sombench_site.home import prepare_home

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sombench_site.settings")
prepare_home()
application = get_wsgi_application()
