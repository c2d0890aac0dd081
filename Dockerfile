FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN mvn -B -q -Dquick -Dmaven.test.skip -pl src/app -am package \
 && mkdir /firn \
 && tar -xzf target/firn-runtime-*.tar.gz -C /firn --strip-components=1

FROM eclipse-temurin:17-jre
# A number, so that Kubernetes can tell that it is not root.
RUN useradd --uid 10001 --no-create-home --home-dir /var/lib/firn firn \
 && install -d -o firn -g firn /var/lib/firn
COPY --from=build /firn /opt/firn
ENV PATH=/opt/firn:$PATH \
    JAVA_OPTS=-XX:MaxRAMPercentage=60
USER 10001
# Settings are read from config/application.properties here, and an embedded broker keeps data/.
WORKDIR /var/lib/firn
VOLUME /var/lib/firn
EXPOSE 8080
ENTRYPOINT ["firn"]
CMD ["run"]
