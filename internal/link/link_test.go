package link

import (
	"fmt"
	"strings"
	"testing"

	"vulnfeed/internal/vuln"
)

// record reads claims such as "cpe acme:tool" and "Acme|Tool", and "text …", "ref …" and "purl …".
func record(parts ...string) *vuln.Record {
	r := &vuln.Record{}
	for _, part := range parts {
		switch kind, rest, _ := strings.Cut(part, " "); kind {
		case "cpe":
			vendor, product, _ := strings.Cut(rest, ":")
			r.Claims = append(r.Claims, vuln.Claim{IsCPE: true, Vendor: vendor, Product: product})
		case "text":
			r.Description = rest
		case "ref":
			r.References = append(r.References, vuln.Reference{URL: rest})
		case "purl":
			r.Claims[len(r.Claims)-1].PURL = rest
		default:
			vendor, product, _ := strings.Cut(part, "|")
			r.Claims = append(r.Claims, vuln.Claim{By: vuln.ByCNA, Vendor: vendor, Product: product})
		}
	}
	return r
}

func taught() *Knowledge {
	k := NewKnowledge()
	records := []*vuln.Record{
		record("cpe microsoft:windows_10_1809", "cpe microsoft:windows_server_2019", "cpe microsoft:windows", "cpe microsoft:sql_server_2019"),
		record("cpe paloaltonetworks:pan-os", "cpe tenda:ac9_firmware", "cpe apache:tomcat", "cpe apache:http_server", "cpe gitlab:gitlab"),
		record("cpe oracle:siebel_crm", "cpe jenkins:jenkins", "cpe mozilla:firefox", "cpe mozilla:thunderbird", "cpe google:android", "cpe pillow_project:pillow"),
		record("Apple|iOS and iPadOS", "Apple|macOS", "cpe apple:iphone_os", "cpe apple:ipados", "cpe apple:macos"),
		record("Google|Chrome", "cpe google:chrome", "cpe fedoraproject:fedora"),
		record("Spring|Spring Boot", "cpe vmware:spring_boot"), record("cpe vmware:spring_security"),
		record("someone|left-pad", "purl pkg:npm/left-pad", "cpe padders:pad"),
		record("cpe coolco:fancy_forms", "text The Fancy Forms plugin for WordPress is vulnerable."),
		record("cpe cesanta:mongoose", "cpe automattic:mongoose"), record("cpe cesanta:mongoose", "ref https://github.com/cesanta/mongoose/issues/1"),
		record("curl|curl", "cpe haxx:libcurl"), record("cpe haxx:curl", "cpe f5:nginx", "cpe notepad-plus-plus:notepad++", "cpe openssl:openssl", "cpe apache:log4j"),
		record("Initrode|OS", "cpe initrode:os_7", "cpe initrode:os_8"), record("Initrode|OS", "cpe initrode:os_7", "cpe initrode:os_9"), record("Initrode|OS", "cpe initrode:os_10"),
		record("Oracle|MySQL Connectors", "cpe oracle:mysql"), record("Chipco|C1, C2", "cpe chipco:sdk"),
	}
	for range 20 {
		records = append(records, record("cpe oracle:mysql", "cpe php:php"))
	}
	for range 10 {
		records = append(records, record("cpe linux:linux_kernel"))
	}
	for _, r := range records {
		for _, t := range Lessons(r) {
			k.Set(t, k.Count(t)+1)
		}
	}
	return k
}

func TestLinks(t *testing.T) {
	k := taught()
	for _, tc := range []struct {
		parts []string
		want  string
	}{
		{[]string{"Microsoft|Windows 10 Version 1809 for x64-based Systems"}, "microsoft/windows_10_1809 name"},
		{[]string{"Microsoft|Windows Server 2019 (Server Core installation)"}, "microsoft/windows_server_2019 name"},
		{[]string{"Microsoft|Microsoft SQL Server 2019 Service Pack 3 (GDR)"}, "microsoft/sql_server_2019 name"},
		{[]string{"Microsoft|Windows 12"}, "microsoft/windows_12 name"},
		{[]string{"Palo Alto Networks|PAN-OS"}, "paloaltonetworks/pan-os name"},
		{[]string{"Tenda|AC9"}, "tenda/ac9_firmware name"},
		{[]string{"Apache Software Foundation|Apache Tomcat 9.0.1 to 9.0.5"}, "apache/tomcat name"},
		{[]string{"Apache Software Foundation|Apache Tomcat Connectors"}, "apache_software_foundation/apache_tomcat_connectors name"},
		{[]string{"n/a|Apache HTTP Server"}, "apache/http_server name"},
		{[]string{"GitLab|GitLab Enterprise Edition"}, "gitlab/gitlab name"},
		{[]string{"Oracle Corporation|Siebel CRM Integration"}, "oracle/siebel_crm name"},
		{[]string{"Jenkins Project|Jenkins Git Plugin"}, "jenkins_project/jenkins_git_plugin name"},
		{[]string{"Mozilla|Firefox and Thunderbird"}, "mozilla/firefox name, mozilla/thunderbird name"},
		{[]string{"Acme|Backup and Restore"}, "acme/backup_and_restore name"},
		{[]string{"Acme|One; Two, and Three"}, "acme/one name, acme/three name, acme/two name"},
		{[]string{"Linux|Linux"}, "linux/linux_kernel name"},
		{[]string{"Apple|iOS and iPadOS"}, "apple/ipados alias, apple/iphone_os alias"},
		{[]string{"Apple|iOS and iPadOS", "cpe apple:ipados"}, "apple/ipados cpe"},
		{[]string{"Google|Chrome"}, "google/chrome name"},
		{[]string{"Google|Chrome", "cpe mozilla:firefox"}, "google/chrome name, mozilla/firefox cpe"},
		{[]string{"Spring|Spring Security"}, "vmware/spring_security alias"},
		{[]string{"another|Padding", "purl pkg:npm/left-pad@1.0"}, "padders/pad alias"},
		{[]string{"|", "purl pkg:github/acme/widget"}, "acme/widget name"},
		{[]string{"jdoe77|Fancy Forms – Best Forms, Ever", "text The Fancy Forms plugin for WordPress is vulnerable."}, "coolco/fancy_forms alias"},
		{[]string{"text In the Linux kernel, the following vulnerability has been resolved: Android 14 hangs."}, "linux/linux_kernel text"},
		{[]string{"n/a|n/a", "text Use after free in Google Chrome on Android prior to 130.0 allowed an escape."}, "google/chrome text"},
		{[]string{"text Memory bugs. This vulnerability affects Firefox < 148 and Thunderbird < 148."}, "mozilla/firefox text, mozilla/thunderbird text"},
		{[]string{"text Tenda AC9 v15.03 has a stack overflow."}, "tenda/ac9_firmware text"},
		{[]string{"text An issue in Pillow through 10.1.0 allows code execution."}, "pillow_project/pillow text"},
		{[]string{"text Mongoose 7.1 overflows.", "ref https://github.com/cesanta/mongoose/issues/9"}, "cesanta/mongoose text"},
		{[]string{"text Jenkins Git Plugin 5.0 and earlier leaks credentials."}, ""},
		{[]string{"text The Foo app for Microsoft Windows 10 stores a password."}, ""},
		{[]string{"Apache Software Foundation|Apache Log4j2"}, "apache/log4j name"},
		{[]string{"curl|curl"}, "haxx/curl alias, haxx/libcurl alias"},
		{[]string{"F5|NGINX Open Source"}, "f5/nginx name"},
		{[]string{"notepad-plus-plus|notepad-plus-plus"}, "notepad-plus-plus/notepad++ name"},
		{[]string{"Initrode|OS"}, "initrode/os_10 alias, initrode/os_7 alias, initrode/os_8 alias, initrode/os_9 alias"},
		{[]string{"golang-fips|openssl", "purl pkg:github/golang-fips/openssl"}, "golang-fips/openssl name"},
		{[]string{"text Foo Hotel Booking System in PHP v1.0 has an injection."}, ""},
		{[]string{"text An issue was discovered in PHP before 8.1.2."}, "php/php text"},
		{[]string{"text A pillow is soft."}, ""},
		{[]string{"Acme|Tool", "text Google Chrome 130 is mentioned."}, "acme/tool name"},
	} {
		var got []string
		for _, l := range k.Links(record(tc.parts...)) {
			if !l.Hidden {
				got = append(got, fmt.Sprint(l.Name.Key, " ", l.By))
			}
			if sentence := l.Evidence.Sentence(); sentence == "" || strings.Contains(sentence, "WH") {
				t.Errorf("%q: the evidence reads %q", tc.parts, sentence)
			}
		}
		if strings.Join(got, ", ") != tc.want {
			t.Errorf("%q links to %q, want %q", tc.parts, got, tc.want)
		}
	}
}

func TestOnlyAOneToOneAliasJoins(t *testing.T) {
	k := taught()
	for name, want := range map[Key]string{
		{"linux", "linux"}: "linux/linux", {"spring", "boot"}: "vmware/spring_boot", {"microsoft", "windows_server_2019_(server_core)"}: "microsoft/windows_server_2019",
		{"oracle", "mysql_connectors"}: "oracle/mysql_connectors", {"chipco", "c1"}: "chipco/c1", {"apple", "ios_and_ipados"}: "apple/ios_and_ipados",
	} {
		if got, _ := k.Same(name); got.String() != want {
			t.Errorf("%s is in the group of %s, want %s", name, got, want)
		}
	}
}

func TestFromTitle(t *testing.T) {
	for _, tc := range [][4]string{
		{"apache", "http_server", "Apache Software Foundation Apache HTTP Server 2.4", "HTTP Server"},
		{"f5", "nginx", "F5 NGINX 2.4 Plus Edition", "NGINX"},
		{"apple", "iphone_os", "Apple iOS 2.4", "iOS"},
	} {
		if got := FromTitle(Key{tc[0], tc[1]}, tc[2], "2.4").ProductName; got != tc[3] {
			t.Errorf("FromTitle(%q) = %q, want %q", tc[2], got, tc[3])
		}
	}
}

func FuzzLinks(f *testing.F) {
	f.Add("Acme (", "a,,b;) – c", "The ( of 1.2", "https://github.com//")
	f.Add("İ", "İ İ/+", "İ İ 1", "pkg:npm/%40a/")
	f.Fuzz(func(t *testing.T, vendor, product, text, address string) {
		k := taught()
		r := record("x|y", "ref "+address, "purl "+address, "text "+text)
		r.Claims[0].Vendor, r.Claims[0].Product = vendor, product
		for _, tally := range Lessons(r) {
			k.Set(tally, 1)
		}
		for _, l := range k.Links(r) {
			if root, _ := k.Same(l.Name.Key); l.Name.Vendor == "" || l.Name.Product == "" || root.Product == "" || len(l.Name.String()) > 2*maxSlug+1 {
				t.Errorf("linked to %q, in the group of %q", l.Name.Key, root)
			}
		}
	})
}
