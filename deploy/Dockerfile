FROM python:3.11-slim
ARG EXTRAS=postgres
COPY . /source
RUN pip install --no-cache-dir "/source[$EXTRAS]" && useradd --create-home --home-dir /data evalsite
USER evalsite
ENV EVALSITE_HOME=/data
