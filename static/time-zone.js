// Defaults an empty time zone field to the browser's zone. An unlisted zone leaves it empty.
const timeZoneSelect = document.querySelector("select[name=time_zone]");
timeZoneSelect.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
