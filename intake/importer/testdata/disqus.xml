<?xml version="1.0" encoding="utf-8"?>
<disqus xmlns="http://disqus.com" xmlns:dsq="http://disqus.com/disqus-internals">
  <category dsq:id="1"><title>General</title></category>
  <post dsq:id="13">
    <id/><message><![CDATA[<p>Answers a deleted reply.</p>]]></message><createdAt>2015-03-01T11:00:00Z</createdAt>
    <author><email>reader@example.org</email><name/><username>bo_b</username></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id="1"/><parent dsq:id="12"/>
  </post>
  <post dsq:id="12">
    <id/><message><![CDATA[<p>Taken back.</p>]]></message><createdAt>2015-03-01T10:30:00Z</createdAt><isDeleted>true</isDeleted><isSpam>true</isSpam>
    <author><email>reader@example.org</email><name>Gone</name></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id="1"/><parent dsq:id="11"/>
  </post>
  <post dsq:id="11">
    <id/><message><![CDATA[<p>Two paragraphs.</p><p>The second has<br>a break &amp; <a href="https://example.com/x">https://example.com/x</a></p>]]></message><createdAt>2015-03-01T10:00:00Z</createdAt><isDeleted>false</isDeleted><isSpam>false</isSpam>
    <author><email>reader@example.org</email><name>Ada</name></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id="1"/>
  </post>
  <post dsq:id="14">
    <id/><message><![CDATA[From the article's other thread.]]></message><createdAt>2015-03-02T09:00:00</createdAt>
    <author><email>reader@example.org</email><name>Cy</name></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id="2"/><parent dsq:id="13"/>
  </post>
  <post dsq:id="15">
    <id/><message><![CDATA[Cheap ovens]]></message><createdAt>2015-03-03T09:00:00Z</createdAt><isSpam>true</isSpam>
    <author><email>reader@example.org</email><name>Dee</name></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id="1"/>
  </post>
  <post dsq:id="15">
    <id/><message><![CDATA[Cheap ovens]]></message><createdAt>2015-03-03T09:00:00Z</createdAt><isSpam>true</isSpam>
    <author><email>reader@example.org</email><name>Dee</name></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id="1"/>
  </post>
  <post dsq:id="16">
    <id/><message><![CDATA[Not approved yet.]]></message><createdAt>2015-03-04T09:00:00Z</createdAt><isApproved>false</isApproved>
    <author><email>reader@example.org</email><name>Eve</name></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id="1"/><parent dsq:id="99"/>
  </post>
  <post dsq:id="17">
    <id/><message><![CDATA[Its parent is on another page.]]></message><createdAt>2015-03-05T09:00:00Z</createdAt>
    <author><email>reader@example.org</email><name>Fay</name></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id=3/><parent dsq:id="11"/>
  </post>
  <post dsq:id="18">
    <id/><message><![CDATA[Its thread has no link.]]></message><createdAt>2015-03-06T09:00:00Z</createdAt>
    <author><email>reader@example.org</email><name>Gil</name></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id="4"/>
  </post>
  <post dsq:id="19">
    <id/><message><![CDATA[Its thread is deleted.]]></message><createdAt>2015-03-06T09:00:00Z</createdAt>
    <author><email>reader@example.org</email><name>Hal</name></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id="5"/>
  </post>
  <post dsq:id="20">
    <id/><message><![CDATA[Its thread is missing.]]></message><createdAt>2015-03-06T09:00:00Z</createdAt>
    <author><email>reader@example.org</email><name>Ian</name></author><ipAddress>192.0.2.7</ipAddress>
    <thread dsq:id="6"/>
  </post>
  <thread dsq:id="1"><id>bread</id><category dsq:id="1"/><link>http://old.example/bread/</link><title>Bread</title><message/></thread>
  <thread dsq:id="2"><id/><link>https://www.old.example/bread/index.html?utm_source=feed</link><title/></thread>
  <thread dsq:id="3"><link>http://localhost:4000/draft</link><isDeleted>false</isDeleted></thread>
  <thread dsq:id="4"><id/></thread>
  <thread dsq:id="5"><link>http://old.example/gone</link><isDeleted>true</isDeleted></thread>
</disqus>
