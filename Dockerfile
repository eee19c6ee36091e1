FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE /build/
COPY src /build/src
RUN pip install --no-cache-dir "/build[postgres,openai,anthropic]" \
    && rm -r /build \
    && useradd --create-home --uid 10001 wellkept \
    && install -d -o wellkept /data

USER wellkept
WORKDIR /data
# The encoder becomes part of the image, so that a container starts at once and needs no way out to the internet.
RUN wellkept --store /tmp/first.db save "The encoder is downloaded on first use." \
    && rm /tmp/first.db*

# With no other store named, it is a SQLite file in this volume.
ENV WELLKEPT_STORE=/data/wellkept.db
VOLUME /data
EXPOSE 8420
ENTRYPOINT ["wellkept"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8420"]
