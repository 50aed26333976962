# Grading on macOS and Windows. The Landlock sandbox needs no added capability: see docs/sandbox.md.
FROM python:3.13-slim

# The source holds the model solutions, so only the installed copy stays in the image.
RUN --mount=type=bind,target=/source pip install --no-cache-dir --root-user-action=ignore /source

WORKDIR /course
ENTRYPOINT ["coursekit"]
CMD ["doctor"]
