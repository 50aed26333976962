#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image.
set -euo pipefail
umask 022
cd /autograder/source

# The default image, Ubuntu 22.04, has Python 3.10. uv downloads the course's version if needed.
python3 -m pip --version || { apt-get update && apt-get install -y python3-pip; }
python3 -m pip install --quiet --target /opt/coursekit/uv uv
export PATH=/opt/coursekit/uv/bin:$PATH UV_PYTHON_INSTALL_DIR=/opt/coursekit/python UV_NO_CACHE=1
uv venv --python "$(cat python-version)" /opt/coursekit/venv
uv pip install --python /opt/coursekit/venv --requirement requirements.txt ./coursekit-*.whl

# This copy holds the declarations. Submissions import the student build, from the cache.
chmod go= /opt/coursekit/venv/lib/python3*/site-packages/coursekit
bash run_autograder --prepare
