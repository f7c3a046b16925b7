#!/bin/sh
# The Dart analyzer reads the SDK's version from this file, which the package leaves out.
bin/dart --version | cut -d ' ' -f 4 >version
