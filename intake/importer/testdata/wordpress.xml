<?xml version="1.0" encoding="UTF-8" ?>
<!-- A WordPress eXtended RSS file. -->
<rss version="2.0" xmlns:wp="https://wordpress.org/export/1.2/" xmlns:content="http://purl.org/rss/1.0/modules/content/">
<channel>
  <title>Clay</title><link>https://old.example</link>
  <item>
    <link>https://old.example/2019/kiln/photo/</link><wp:post_id>7</wp:post_id><wp:status><![CDATA[inherit]]></wp:status><wp:post_parent>1</wp:post_parent>
    <wp:comment>
      <wp:comment_id>20</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved>
      <wp:comment_author><![CDATA[Xan]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-07-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[On a public attachment.]]></wp:comment_content>
    </wp:comment>
  </item>
  <item>
    <link>https://old.example/2019/kiln/</link><wp:post_id>1</wp:post_id><wp:status><![CDATA[publish]]></wp:status><wp:post_password><![CDATA[]]></wp:post_password>
    <content:encoded><![CDATA[</item><wp:comment> is only text here.]]></content:encoded>
    <wp:comment>
      <wp:comment_id>2</wp:comment_id><wp:comment_parent>1</wp:comment_parent><wp:comment_approved>0</wp:comment_approved><wp:comment_type>comment</wp:comment_type>
      <wp:comment_author><![CDATA[Ute]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-05-01 09:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[Waiting.]]></wp:comment_content>
    </wp:comment>
    <wp:comment>
      <wp:comment_id>1</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved><wp:comment_type></wp:comment_type>
      <wp:comment_author><![CDATA[Tom &amp; Jo]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-05-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[Cone <em>6</em>, if a]]]]><![CDATA[>b.

Use List&lt;String&gt;.]]></wp:comment_content>
    </wp:comment>
    <wp:comment>
      <wp:comment_id>3</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>spam</wp:comment_approved>
      <wp:comment_author><![CDATA[Vic]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-05-02 12:00:00</wp:comment_date><wp:comment_date_gmt>0000-00-00 00:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[Only a local date.]]></wp:comment_content>
    </wp:comment>
    <wp:comment>
      <wp:comment_id>4</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>trash</wp:comment_approved>
      <wp:comment_author><![CDATA[A]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-08-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[In the trash.]]></wp:comment_content>
    </wp:comment>
    <wp:comment>
      <wp:comment_id>5</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved><wp:comment_type>pingback</wp:comment_type>
      <wp:comment_author><![CDATA[B]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-08-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[Linked.]]></wp:comment_content>
    </wp:comment>
    <wp:comment>
      <wp:comment_id>6</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved><wp:comment_type>trackback</wp:comment_type>
      <wp:comment_author><![CDATA[C]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-08-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[Linked.]]></wp:comment_content>
    </wp:comment>
    <wp:comment>
      <wp:comment_id>7</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved><wp:comment_type>note</wp:comment_type>
      <wp:comment_author><![CDATA[Editor]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-08-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[Fix this.]]></wp:comment_content>
    </wp:comment>
    <wp:comment>
      <wp:comment_id>8</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved>
      <wp:comment_author><![CDATA[D]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-08-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[ ]]></wp:comment_content>
    </wp:comment>
  </item>
  <item>
    <link>https://old.example/?p=4</link>
    <wp:comment>
      <wp:comment_id>1</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved>
      <wp:comment_author><![CDATA[Wyn]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-06-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[No status, and an id that is taken.]]></wp:comment_content>
    </wp:comment>
  </item>
  <item>
    <link>https://old.example/?p=2</link><wp:post_id>2</wp:post_id><wp:status><![CDATA[draft]]></wp:status>
    <wp:comment>
      <wp:comment_id>9</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved>
      <wp:comment_author><![CDATA[E]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-08-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[On a draft.]]></wp:comment_content>
    </wp:comment>
  </item>
  <item>
    <link>https://old.example/private/</link><wp:post_id>3</wp:post_id>
    <wp:comment>
      <wp:comment_id>10</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved>
      <wp:comment_author><![CDATA[F]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-08-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[The status comes late.]]></wp:comment_content>
    </wp:comment>
    <wp:status>private</wp:status>
  </item>
  <item>
    <link>https://old.example/locked/</link><wp:post_id>5</wp:post_id><wp:status><![CDATA[publish]]></wp:status><wp:post_password>open sesame</wp:post_password>
    <wp:comment>
      <wp:comment_id>11</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved>
      <wp:comment_author><![CDATA[G]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-08-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[Behind a password.]]></wp:comment_content>
    </wp:comment>
  </item>
  <item>
    <link>https://old.example/private/photo/</link><wp:post_id>6</wp:post_id><wp:status><![CDATA[inherit]]></wp:status><wp:post_parent>3</wp:post_parent>
    <wp:comment>
      <wp:comment_id>12</wp:comment_id><wp:comment_parent>0</wp:comment_parent><wp:comment_approved>1</wp:comment_approved>
      <wp:comment_author><![CDATA[H]]></wp:comment_author><wp:comment_author_email>reader@example.org</wp:comment_author_email><wp:comment_author_IP>192.0.2.7</wp:comment_author_IP>
      <wp:comment_date>2019-01-01 00:00:00</wp:comment_date><wp:comment_date_gmt>2019-08-01 08:00:00</wp:comment_date_gmt>
      <wp:comment_content><![CDATA[On a private attachment.]]></wp:comment_content>
    </wp:comment>
  </item>
</channel>
</rss>
