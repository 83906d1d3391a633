#!/bin/sh
# Builds a candidate's image and uploads it. filmroom reads the last NAME:vN that this prints.
# It never submits to a league.
set -eu

image="filmroom-$(printf %s "$FILMROOM_NAME" | tr '[:upper:]' '[:lower:]')"
docker build --platform linux/amd64 --tag "$image-code" "$FILMROOM_SOURCE"

# The knobs go into the image, since uploads of one image may be merged into one version.
{
  echo "FROM $image-code"
  printf '%s\n' "$FILMROOM_VARIABLES" | sed -e '/^$/d' -e 's/[\\"$]/\\&/g' -e 's/^\([^=]*\)=\(.*\)$/ENV \1="\2"/'
} | docker build --platform linux/amd64 --tag "$image" -

coworld upload-policy "$image" --name "$FILMROOM_NAME" --server "$FILMROOM_SERVER"
