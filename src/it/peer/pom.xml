<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of the benchmark's peer, Kafka Connect with Debezium. It has no parent, so that
     none of Firn's versions reaches it. The benchmark resolves it once for each profile. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.firn.bench</groupId>
  <artifactId>peer</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <profiles>
    <profile>
      <id>peer</id>
      <properties>
        <debezium.version>3.4.0.Final</debezium.version>
        <kafka.version>4.1.1</kafka.version>
      </properties>
    </profile>
    <profile>
      <id>newest-peer</id>
      <activation>
        <activeByDefault>true</activeByDefault>
      </activation>
      <properties>
        <debezium.version>3.7.1.Final</debezium.version>
        <kafka.version>4.3.2</kafka.version>
      </properties>
    </profile>
  </profiles>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-runtime</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-postgres</artifactId>
      <version>${debezium.version}</version>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-mysql</artifactId>
      <version>${debezium.version}</version>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-storage-file</artifactId>
      <version>${debezium.version}</version>
    </dependency>
    <!-- The benchmark reads in its log when a snapshot begins. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>

  <build>
    <defaultGoal>dependency:build-classpath</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
      </plugin>
    </plugins>
  </build>
</project>
