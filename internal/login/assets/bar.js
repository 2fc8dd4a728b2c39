// The dashboard's page shows a refusal only as "an unexpected error", and a watch that is refused not at all. This shows
// the reason in the bar, and goes to the login when the session has ended.
{
  const fetchOfBrowser = window.fetch.bind(window);
  const say = (text) => { document.getElementById("login-problem").textContent = text; };
  window.fetch = async (...request) => {
    const response = await fetchOfBrowser(...request);
    if (response.status === 401) {
      location.assign("/login?next=" + encodeURIComponent(location.pathname + location.search));
    } else if (response.status === 403) {
      response.clone().json().then((refusal) => say(refusal.message));
    }
    return response;
  };
  window.EventSource = class extends window.EventSource {
    constructor(...request) {
      super(...request);
      // The event has no status, so only another request can tell why the watch was refused.
      this.addEventListener("error", async () => {
        if (this.readyState === this.CLOSED) {
          const response = await window.fetch(this.url);
          if (response.ok) await response.body.cancel();
        }
      });
    }
  };
  window.addEventListener("click", () => say(""), true);
}
