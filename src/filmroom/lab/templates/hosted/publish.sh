#!/bin/sh
# Builds a candidate's image and uploads it. filmroom reads the last NAME:vN that this prints.
# It never submits to a league. To change its options, edit [publish] in the policy's file.
#
# It needs Docker, and Softmax's package `coworld`, which runs on Python 3.11 and 3.12 only.
# `filmroom doctor --hosted` checks both. A filmroom server needs neither.
set -eu

# Such a server takes no images. The policy is added to its lab, if you may write there.
if [ -n "${FILMROOM_SERVER_LAB:-}" ]; then
  exec "$FILMROOM_PYTHON" -P -m filmroom policy add "$FILMROOM_POLICY" --name "$FILMROOM_NAME" \
    --knob "$FILMROOM_KNOBS" --owner "$FILMROOM_USER" --lab "$FILMROOM_SERVER_LAB"
fi

need() {
  command -v "$1" >/dev/null || { echo "There is no $1 on the PATH. $2" >&2; exit 127; }
}
need coworld "Install it on Python 3.11 or 3.12: python3.12 -m pip install coworld"

if [ -n "${FILMROOM_FILE:-}" ]; then
  exec coworld upload-policy --file "$FILMROOM_FILE" --name "$FILMROOM_NAME" --server "$FILMROOM_SERVER"
fi

# filmroom has quoted each option for the shell, and checked that each secret's name is a name.
eval "set -- ${FILMROOM_OPTIONS:-}"
for filmroom_secret in ${FILMROOM_SECRETS:-}; do
  eval "set -- \"\$@\" --secret-env \"$filmroom_secret=\$$filmroom_secret\""
done

need docker "Install Docker, which builds the policy's image."
image="filmroom-$(printf %s "$FILMROOM_NAME" | tr '[:upper:]' '[:lower:]')"
context="${FILMROOM_CONTEXT:-$FILMROOM_SOURCE}"
docker build --platform linux/amd64 --tag "$image-code" --file "${FILMROOM_DOCKERFILE:-$context/Dockerfile}" "$context"

# The knobs go into the image, since uploads of one image may be merged into one version.
{
  echo "FROM $image-code"
  printf '%s\n' "$FILMROOM_VARIABLES" | sed -e '/^$/d' -e 's/[\\"$]/\\&/g' -e 's/^\([^=]*\)=\(.*\)$/ENV \1="\2"/'
} | docker build --platform linux/amd64 --tag "$image" -

coworld upload-policy "$image" --name "$FILMROOM_NAME" --server "$FILMROOM_SERVER" "$@"
